"""Episodes and scores."""
