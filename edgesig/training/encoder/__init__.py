"""Training the learnt encoder. Needs torch."""
