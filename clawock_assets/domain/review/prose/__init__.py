"""The numeric gate: which of the numbers in a brief are true."""
