"""What a test and the student's side send each other, and the code that both need."""
