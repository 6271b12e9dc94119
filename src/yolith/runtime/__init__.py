"""Runs compiled programs on a core. Nothing here imports torch."""
