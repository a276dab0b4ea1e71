"""Runs untrusted notebooks in warm, confined forks and scores them from outside."""
