"""What a kiosk stores."""
