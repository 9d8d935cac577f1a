"""Pads on a serial port."""
