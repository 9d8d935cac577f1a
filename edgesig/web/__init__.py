"""The reception desk's console and the counter's page."""
