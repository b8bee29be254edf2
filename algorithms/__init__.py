"""One file an algorithm, with the operators that they share."""
