"""The marking pages and their server."""
