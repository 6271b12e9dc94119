# TUL PYNQ-Z2. The pin is from github.com/Xilinx/PYNQ, boards/Pynq-Z2/base/vivado/constraints/base.xdc.
set part xc7z020clg400-1

# LD0
set_property -dict {PACKAGE_PIN R14 IOSTANDARD LVCMOS33} [get_ports clock_led]
