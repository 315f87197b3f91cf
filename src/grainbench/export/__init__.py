"""Take a campaign's structures away as files."""
