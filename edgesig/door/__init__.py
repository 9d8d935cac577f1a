"""The door controller: readers in, relay or panel out. It knows the daemon only through `protocol`."""
