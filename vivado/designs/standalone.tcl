# An FPGA with no host and no DRAM: plain Verilog, with no IP.
add_files -norecurse [list inputs/yolith.sv inputs/$top.v $scripts/yolith_pads.v]
set_property top yolith_pads [current_fileset]
set_property generic CLOCK_MHZ=$clock_mhz [current_fileset]

set timing_files {standalone.xdc crossings.xdc}

# The form that goes into the board's flash.
proc write_images {} {
  write_cfgmem -force -format mcs -interface SPIx4 -size 32 -loadbit "up 0x0 yolith.bit" -file yolith.mcs
}
