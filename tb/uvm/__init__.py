"""The pyuvm environment around `yolith_core`, its sequences and its tests. See docs/verification.md."""
