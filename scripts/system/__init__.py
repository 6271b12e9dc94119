"""Simulates a system from `yolith build`, from the pins of its link to a model of its DRAM."""
