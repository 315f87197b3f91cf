"""The tracks, one to a folder. No track imports another."""
