"""Fitting, storing and scoring each kind of model."""
