"""From the files that a student handed in to the cells and answers that are graded."""
