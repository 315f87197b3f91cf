"""Boundaries and corpora: read, check, import."""
