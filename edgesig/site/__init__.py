"""People, doors and what each door is owed. It never prints or prompts."""
