"""The signed, encrypted file that carries templates to a kiosk, and its keys."""
