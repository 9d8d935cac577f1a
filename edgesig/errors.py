"""Faults that a person can act on."""


class EdgesigError(Exception):
    """Its message is one line that names the thing at fault and the cause."""
