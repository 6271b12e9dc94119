"""What the host and the memory do in each test. These run inside the simulator, and need no PyTorch."""
