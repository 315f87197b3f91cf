"""The optimisers. Each proposes a geometry and is told its forces, so that many can share a batch."""
