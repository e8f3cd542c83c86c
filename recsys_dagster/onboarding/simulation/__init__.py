"""A synthetic service, for the demo, tests and benchmarks."""
