"""What the other parts pass between them, and what can be told from it without running it."""
