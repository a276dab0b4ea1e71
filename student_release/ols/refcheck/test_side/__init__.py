"""Runs beside a test: sends its calls, and words its failures."""
