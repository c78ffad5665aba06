"""From the population to risks and strata."""
