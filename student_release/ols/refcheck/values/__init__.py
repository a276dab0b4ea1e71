"""Values as plain data: the table of types, and how each is encoded and shown."""
