"""The checks that a test's author writes."""
