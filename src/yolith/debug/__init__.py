"""The debugging tools. `freeze` finds which layer is wrong, and `profile` shows where the cycles go."""
