"""Drivers for synthesis, benchmarks and checks. They are not part of the package."""
