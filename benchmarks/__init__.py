"""Timings. `make bench` runs them and rewrites docs/benchmarks.md."""
