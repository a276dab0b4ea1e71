"""The length before each message. Not in `protocol`, so that a launcher need not load NumPy."""

import struct

LENGTH = struct.Struct("!I")
