# A Zynq that runs Linux: GP0 reaches the core's registers, and the core reaches the ARM's DRAM through HP0, and
# with two ports through HP2 too.
# The board's own boot loader sets the ARM's DRAM and pins up, so they keep their defaults here.
source $scripts/designs/blocks.tcl

block arm processing_system7 PCW_FPGA0_PERIPHERAL_FREQMHZ 100 PCW_USE_M_AXI_GP0 1 \
  PCW_USE_FABRIC_INTERRUPT 1 PCW_IRQ_F2P_INTR 1
bus_port DDR Master interface:ddrx_rtl arm/DDR
bus_port FIXED_IO Master display_processing_system7:fixedio_rtl arm/FIXED_IO

# The ARM's dividers cannot make 150 MHz from their 1000 MHz, so its clock is only the reference for the core's.
add_core arm/FCLK_CLK0 arm/FCLK_RESET0_N
net clocks/core_clk arm/M_AXI_GP0_ACLK
create_bd_port -dir O clock_led
net clocks/locked clock_led

block control smartconnect NUM_SI 1 NUM_MI 1 NUM_CLKS 1
net clocks/core_clk control/aclk
net core_reset/interconnect_aresetn control/aresetn
bus arm/M_AXI_GP0 control/S00_AXI
bus control/M00_AXI core/s_axil

dict for {master n} [hp_ports] {
  configure arm PCW_USE_S_AXI_HP$n 1 PCW_S_AXI_HP${n}_DATA_WIDTH 64
  net clocks/core_clk arm/S_AXI_HP${n}_ACLK
  bus core/$master arm/S_AXI_HP$n
  address core/$master [get_bd_addr_segs arm/S_AXI_HP$n/HP${n}_DDR_LOWOCM] 0 512M
}

# The second of the fabric's interrupts, since PYNQ's device tree claims the first.
block low xlconstant CONST_VAL 0
block interrupts xlconcat NUM_PORTS 2
net low/dout interrupts/In0
net core/irq interrupts/In1
net interrupts/dout arm/IRQ_F2P

address arm/Data [core_registers] $register_start $register_bytes
finish_blocks

set timing_files {}

# The form that Linux's FPGA manager loads.
proc write_images {} {
  write_cfgmem -force -format BIN -interface SMAPx32 -disablebitswap -loadbit "up 0x0 yolith.bit" -file yolith.bin
}
