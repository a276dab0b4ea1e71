"""Every use of otter's undocumented parts. No other module imports otter."""
