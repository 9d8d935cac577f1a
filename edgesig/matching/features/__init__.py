"""Features, and the frames that are made of them."""
