"""The Varlink interfaces, their messages and errors, and the client."""
