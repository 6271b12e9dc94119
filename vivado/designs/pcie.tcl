# A PCIe Gen2 card: XDMA reaches the core's registers and the DRAM, which the core shares. The ARM is not used.
source $scripts/designs/blocks.tcl

lassign [dict get {8 {250 7028} 4 {125 7024}} $pcie_lanes] host_mhz device_id
block reference util_ds_buf C_BUF_TYPE IBUFDSGTE
block xdma xdma pl_link_cap_max_link_width X$pcie_lanes pl_link_cap_max_link_speed 5.0_GT/s plltype QPLL1 \
  axi_data_width 128_bit axisten_freq $host_mhz pf0_device_id $device_id cfg_mgmt_if false \
  xdma_rnum_chnl 1 xdma_wnum_chnl 1 xdma_num_usr_irq 1 pf0_msi_enabled true pf0_msix_enabled false \
  axilite_master_en true axilite_master_scale Megabytes axilite_master_size [expr {$register_bytes >> 20}] \
  pciebar2axibar_axil_master 0x00000000

# MIG reads its project from its own folder.
block dram mig_7series
file copy -force inputs/mig.prj [get_property IP_DIR [get_ips [get_property CONFIG.Component_Name [get_bd_cells dram]]]]
configure dram BOARD_MIG_PARAM Custom RESET_BOARD_INTERFACE Custom XML_INPUT_FILE mig.prj

bus_port pcie Master interface:pcie_7x_mgt_rtl xdma/pcie_mgt
bus_port pcie_ref Slave interface:diff_clock_rtl reference/CLK_IN_D
set_property CONFIG.FREQ_HZ 100000000 [get_bd_intf_ports pcie_ref]
bus_port ddr3 Master interface:ddrx_rtl dram/DDR3
bus_port sys Slave interface:diff_clock_rtl dram/SYS_CLK
set_property CONFIG.POLARITY ACTIVE_LOW [create_bd_port -dir I -type rst pcie_resetn]
create_bd_port -dir O link_led
create_bd_port -dir O dram_led
net reference/IBUF_OUT xdma/sys_clk
net pcie_resetn xdma/sys_rst_n dram/sys_rst
net xdma/user_lnk_up link_led
net dram/init_calib_complete dram_led

# The core's clock comes from XDMA's, so its registers answer even if the DRAM has no clock.
add_core xdma/axi_aclk xdma/axi_aresetn
net xdma/axi_aclk core/host_clk
net xdma/msi_enable core/msi_enable
net core/usr_irq_req xdma/usr_irq_req
net xdma/usr_irq_ack core/usr_irq_ack

block control smartconnect NUM_SI 1 NUM_MI 1 NUM_CLKS 2
net xdma/axi_aclk control/aclk
net clocks/core_clk control/aclk1
net core_reset/interconnect_aresetn control/aresetn
bus xdma/M_AXI_LITE control/S00_AXI
bus control/M00_AXI core/s_axil

# Whatever resets the core also unlocks its clock, so no burst is left half done on the way to the DRAM.
block memory_reset proc_sys_reset
net dram/ui_clk_sync_rst memory_reset/ext_reset_in
net clocks/locked memory_reset/dcm_locked
net memory_reset/peripheral_aresetn dram/aresetn

block memory smartconnect NUM_SI 2 NUM_MI 1 NUM_CLKS 3
net dram/ui_clk memory/aclk memory_reset/slowest_sync_clk
net clocks/core_clk memory/aclk1
net xdma/axi_aclk memory/aclk2
net memory_reset/interconnect_aresetn memory/aresetn
bus core/m_axi memory/S00_AXI
bus xdma/M_AXI memory/S01_AXI
bus memory/M00_AXI dram/S_AXI

address xdma/M_AXI_LITE [core_registers] 0 $register_bytes
foreach space {xdma/M_AXI core/m_axi} {
  address $space [get_bd_addr_segs dram/memmap/memaddr] $memory_start $memory_bytes
}
finish_blocks

set timing_files {pcie.xdc crossings.xdc}
proc write_images {} {}
