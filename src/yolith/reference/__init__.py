"""What the network should compute: `floating` for the float graph, `integer` for the integer graph."""
