from edgesig.ink.trace import signature_points

__all__ = ["signature_points"]
