"""Untrusted: runs in the same process as the student's code. Never import `supervisor` here."""
