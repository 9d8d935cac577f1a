"""The door controller: readers in, relay or panel out."""
