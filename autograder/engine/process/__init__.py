"""Starts, watches and cleans up after the process that runs a notebook."""
