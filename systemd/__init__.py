"""Units and configuration that `edgesig setup` installs."""
