"""Boundary energy and excess volume."""
