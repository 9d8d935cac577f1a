"""The Varlink server."""
