"""Bundles that grade on Gradescope with our engine."""
