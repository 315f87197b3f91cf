"""Read users' tables, and the notation of boundaries in them."""
