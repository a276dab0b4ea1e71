"""Recognises a known mistake by how an answer fails."""
