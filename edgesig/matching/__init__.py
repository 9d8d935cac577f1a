"""From samples to a verdict: streaming, in fixed memory, without I/O."""
