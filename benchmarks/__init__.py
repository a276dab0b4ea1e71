"""Times autograder beside its peers, on the same cores and notebooks. Linux only."""
