"""Every door's entries, collected into the site and encrypted under KEY."""
