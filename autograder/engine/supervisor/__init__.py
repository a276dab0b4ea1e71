"""Trusted: holds the tests and expected values, keeps the time, and computes every score."""
