"""The measurements in docs/benchmarks.md. Run them with `python -m benchmarks`."""
