"""A folder per track, beside the stages that several of them need."""
