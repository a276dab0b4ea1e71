"""Every use of otter's undocumented parts. Only the students' export imports otter too."""
