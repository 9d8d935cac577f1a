"""Sets a kiosk up, and checks it. It never prints or prompts."""
