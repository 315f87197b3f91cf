"""Export a campaign's structures as files."""
