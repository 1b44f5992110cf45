"""What calls would have done: fills, marks and the shadow book."""
