"""Builds a whole system from a LiteX board's own SoC, a core, and a link to the host."""
