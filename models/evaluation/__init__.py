"""How good a ranking or a risk is, with intervals."""
