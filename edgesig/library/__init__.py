"""The Python interface, and the core that it shares with the daemon, `score` and `evaluate`."""
