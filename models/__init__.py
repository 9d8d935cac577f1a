"""What ships trained: recipes and the encoder."""
