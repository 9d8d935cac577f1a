"""The fault of ink itself, whatever it was read from."""

from edgesig.errors import EdgesigError


class InkError(EdgesigError):
    """The ink has a fault that cannot be repaired."""
