"""The quantities that one track scores and another explains: γ and W_sep."""
