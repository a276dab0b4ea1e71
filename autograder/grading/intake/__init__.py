"""From the paths given to `grade` to each student's attempts."""
