"""Trials of a recipe, and their error rates."""
