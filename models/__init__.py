"""What ships trained: recipes and the network."""
