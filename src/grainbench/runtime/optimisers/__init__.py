"""The optimisers. Each proposes the next geometry and is told its forces, so that many can share a batch."""
