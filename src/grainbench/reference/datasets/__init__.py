"""The sets of boundaries that ship, and how a config selects from them."""
