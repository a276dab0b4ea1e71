"""Each message follows its length. Apart from `protocol`, so that a launcher needs no NumPy."""

import struct

LENGTH = struct.Struct("!I")
