"""Measures how good an assignment's tests are."""
