"""Each LMS's downloads and gradebooks."""
