"""From samples to strokes to points. No I/O and no clock."""
