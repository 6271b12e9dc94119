"""Yolith: an open FPGA accelerator for object detection."""
