"""Faults of a pen or of its recording."""


class PenError(Exception):
    """Its message is one line that names the pen and the cause."""
