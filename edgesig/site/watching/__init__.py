"""What runs for as long as the console or `edgesig watch` does."""
