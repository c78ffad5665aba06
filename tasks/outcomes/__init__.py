"""From what happened to observed lift and measured effects."""
