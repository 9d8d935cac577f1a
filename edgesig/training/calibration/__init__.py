"""Fits weights and thresholds."""
