"""Pens and touch panels under /dev/input."""
