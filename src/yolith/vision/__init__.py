"""The host's work before and after the network, on pictures and on boxes. It needs no PyTorch."""
