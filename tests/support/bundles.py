"""The former name of edgesig.demo.bundles."""

from edgesig.demo.bundles import make_bundle

__all__ = ["make_bundle"]
