"""The made-up data sets of `risklist demo`."""
