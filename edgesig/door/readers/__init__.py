"""Badge readers and keypads. Each is a stream that gives None once it works, then readings until a fault."""
