"""Says how a value differs from the expected one."""
