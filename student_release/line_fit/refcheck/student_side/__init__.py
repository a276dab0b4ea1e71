"""Runs beside the student's code, and does what a test asks."""
