"""A fast, fair and safe autograder for otter notebooks."""

__version__ = "0.1.0"
