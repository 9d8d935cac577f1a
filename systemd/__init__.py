"""Units and configuration that the package and `edgesig setup` install."""
