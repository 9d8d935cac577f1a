"""Choosing features for a site's own pad and people."""
