"""USB signature pads, read through hidraw."""
