"""Expected values for the benches, all from the integer reference."""
