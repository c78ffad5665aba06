"""The parts of benchmarks/methods.py. Each prints its figures, and returns whether they pass."""
