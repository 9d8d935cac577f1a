"""The policy in service: how it is stored, changed and narrowed."""
