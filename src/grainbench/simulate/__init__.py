"""Bulk, scan and relaxation. Knows no files."""
