"""On-line handwritten signature verification for doors and terminals."""

__version__ = "0.2.0"  # also in pyproject.toml; asking importlib.metadata would cost the daemon a megabyte
