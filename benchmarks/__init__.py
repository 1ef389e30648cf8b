"""What ctxwatchd costs, measured from outside. Run `python -m benchmarks`; docs/benchmarks.md gives the method."""
