"""The model's own process, and how a job talks to it."""
