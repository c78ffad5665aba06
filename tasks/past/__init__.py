"""What a study knows of its past: who was at risk on a day, and what happened next."""
