"""Three engines for one abduction task: clingo, an integer program and a greedy search."""
