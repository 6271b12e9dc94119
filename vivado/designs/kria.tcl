# A Kria module that runs Linux: HPM0 reaches the core's registers, and the core reaches the ARM's DRAM through HP0,
# and with two ports through HP2 too.
# The module's own boot firmware sets the ARM's DRAM and pins up, so they keep their defaults here, and no board files
# are needed. The ports' widths and the reference clock are set again, as it loads, by kv260.dtso.
source $scripts/designs/blocks.tcl

block arm zynq_ultra_ps_e PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ 100 \
  PSU__USE__M_AXI_GP0 1 PSU__MAXIGP0__DATA_WIDTH 128 PSU__USE__M_AXI_GP1 0 PSU__USE__M_AXI_GP2 0 \
  PSU__USE__IRQ0 1 PSU__TTC0__PERIPHERAL__ENABLE 1 PSU__TTC0__WAVEOUT__ENABLE 1 PSU__TTC0__WAVEOUT__IO EMIO

add_core arm/pl_clk0 arm/pl_resetn0
net clocks/core_clk arm/maxihpm0_fpd_aclk
net core/irq arm/pl_ps_irq0

proc interconnect {name master slave} {
  block $name smartconnect NUM_SI 1 NUM_MI 1 NUM_CLKS 1
  net clocks/core_clk $name/aclk
  net core_reset/interconnect_aresetn $name/aresetn
  bus $master $name/S00_AXI
  bus $name/M00_AXI $slave
}
interconnect control arm/M_AXI_HPM0_FPD core/s_axil

# The ARM's block calls HP0 and HP2 its GP2 and GP4. The core's addresses have 32 bits, so it reaches the lower 2 GiB of
# the DRAM, and not the upper.
dict for {master n} [hp_ports] {
  set gp [expr {$n + 2}]
  configure arm PSU__USE__S_AXI_GP$gp 1 PSU__SAXIGP${gp}__DATA_WIDTH 128
  net clocks/core_clk arm/saxihp${n}_fpd_aclk
  interconnect memory$n core/$master arm/S_AXI_HP${n}_FPD
  address core/$master [get_bd_addr_segs arm/SAXIGP$gp/HP${n}_DDR_LOW] 0 0x80000000
}

# The fan's pin is in the fabric. Linux sets its speed with the third counter of the ARM's first timer.
block fan xlslice DIN_WIDTH 3 DIN_FROM 2 DIN_TO 2
create_bd_port -dir O fan_en_b
net arm/emio_ttc0_wave_o fan/Din
net fan/Dout fan_en_b

address arm/Data [core_registers] $register_start $register_bytes
finish_blocks

set timing_files {}

# yolith.bin is the form that Linux's FPGA manager loads.
set bitstream_options -bin_file
proc write_images {} {}
