"""The results folder: attempts, results, marks, totals and their export."""
