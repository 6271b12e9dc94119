"""The host's side of the `k325t` stand-alone system: its address map, its camera, its frame loop and its simulator."""
