"""HTML for people: feedback, the class report and marking."""
