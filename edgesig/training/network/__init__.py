"""Trains the network of the method `neural`. Needs torch."""
