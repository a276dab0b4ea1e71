"""Grades a class: finds the work, decides what is due, and runs it in workers."""
