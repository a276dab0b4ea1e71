"""From a class's files to its grades."""
