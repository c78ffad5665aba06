"""From history to a current model."""
