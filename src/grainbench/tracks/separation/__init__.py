"""Work of separation."""
