"""Pictures in, boxes out: everything that the host does round the network. NumPy and OpenCV only."""
