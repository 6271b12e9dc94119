"""Proofs by induction, for `make formal`. The properties wrap the modules, so rtl/ holds none."""
