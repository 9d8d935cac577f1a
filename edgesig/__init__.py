"""On-line handwritten signature verification for doors and terminals."""
