"""What the core is: its targets, instructions and registers, each defined once."""
