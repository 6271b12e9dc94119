"""`make bench`: measures each target on the simulated RTL and with Yosys, and writes one page."""
