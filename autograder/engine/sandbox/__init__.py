"""Keeps a notebook's process from files, the network and other processes."""
