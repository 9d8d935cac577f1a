"""Recordings of input devices."""
