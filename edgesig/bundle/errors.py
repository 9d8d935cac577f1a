"""Faults of a bundle or a key."""

from edgesig.errors import EdgesigError


class BundleError(EdgesigError):
    """A bundle or a key cannot be used. The message names the file."""
