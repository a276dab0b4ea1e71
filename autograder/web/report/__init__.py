"""The class report and each student's feedback, as files."""
