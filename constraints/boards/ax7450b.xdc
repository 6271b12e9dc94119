# ALINX AX7450B. The pins are from github.com/alinxalinx/AX7450B_2023.1: the user manual, and the examples
# 13_PCIe_test and 06_ddr3_pl in course_s1_fpga. MIG's project places the DRAM, and XDMA places the lanes.
set part xc7z100ffg900-2
set pcie_lanes 8

set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
set_property BITSTREAM.GENERAL.COMPRESS TRUE [current_design]

set_property PACKAGE_PIN N8 [get_ports {pcie_ref_clk_p[0]}]
set_property PACKAGE_PIN N7 [get_ports {pcie_ref_clk_n[0]}]

# The manual's PCIE_PERST. The example has AB22 at 1.8 V, which the manual gives to the FMC connector.
set_property -dict {PACKAGE_PIN AD19 IOSTANDARD LVCMOS33 PULLUP true} [get_ports pcie_resetn]

# PL_LED1 and PL_LED2
set_property -dict {PACKAGE_PIN AC16 IOSTANDARD LVCMOS18} [get_ports link_led]
set_property -dict {PACKAGE_PIN AB17 IOSTANDARD LVCMOS18} [get_ports dram_led]
