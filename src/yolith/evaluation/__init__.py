"""Measures a network's accuracy on a data set, for `yolith eval`."""
