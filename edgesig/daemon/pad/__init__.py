"""The kiosk's pen, and the capture of one signature from it."""
