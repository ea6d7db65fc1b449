"""Strength over time, as pure NumPy functions that take their parameters as arguments."""
