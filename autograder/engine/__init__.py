"""Runs untrusted notebooks in confined processes, and scores them from outside."""
