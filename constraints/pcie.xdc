# Timing for any PCIe card. The core's clock derives from this one, and MIG constrains its own.
create_clock -name pcie_ref -period 10.000 [get_ports {pcie_ref_clk_p[0]}]

# XDMA and MIG each synchronise the slot's reset.
set_false_path -from [get_ports pcie_resetn]
set_false_path -to [get_ports {link_led dram_led}]
