"""Benches for the Verilog."""
