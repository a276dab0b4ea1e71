"""HTML for people: the class report, feedback and the marking pages."""
