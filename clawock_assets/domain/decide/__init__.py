"""Typed questions and answers, and how far their probabilities can be trusted."""
