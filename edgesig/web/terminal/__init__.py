"""The counter's page, and the API that a till calls."""
