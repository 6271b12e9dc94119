"""Sees inside the hardware: which layer is wrong (`freeze`), and where the cycles go (`profile`)."""
