"""A bench for each block of the core. docs/benches.md lists them."""
