"""The pyuvm environment round `yolith_core`, its sequences and its tests. See docs/verification.md."""
