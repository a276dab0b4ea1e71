"""Reads a figure's data from matplotlib, and compares it with the solution's."""
