"""Generated writers and a virtual kiosk, for demonstrations, tests and benchmarks."""
