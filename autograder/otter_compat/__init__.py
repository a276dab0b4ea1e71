"""Every use of otter's undocumented parts, except the students' notebook_export.py."""
