"""Pens: decoders, ports, recordings and virtual pads. Knows nothing of signatures."""
