# Starts a block design around the packaged core, and defines the procedures that the designs are written with.

set_property ip_repo_paths [list [file normalize ip]] [current_project]
update_ip_catalog
create_bd_design system

# With no version in the name, Vivado takes the one that it ships.
proc block {name ip args} {
  create_bd_cell -type ip -vlnv [expr {[string match *:* $ip] ? $ip : "xilinx.com:ip:$ip"}] $name
  configure $name {*}$args
}

proc configure {name args} {
  set properties {}
  foreach {key value} $args { lappend properties CONFIG.$key $value }
  if {[llength $properties]} { set_property -dict $properties [get_bd_cells $name] }
}

# Each end is a block's pin, as block/pin, or a port. The first drives the others.
proc net {args} {
  connect_bd_net {*}[lmap end $args {expr {[string match */* $end] ? [get_bd_pins $end] : [get_bd_ports $end]}}]
}

proc bus {master slave} {
  connect_bd_intf_net [get_bd_intf_pins $master] [get_bd_intf_pins $slave]
}

proc bus_port {name mode type pin} {
  create_bd_intf_port -mode $mode -vlnv xilinx.com:$type:1.0 $name
  connect_bd_intf_net [get_bd_intf_ports $name] [get_bd_intf_pins $pin]
}

proc address {space segment start size} {
  assign_bd_address -offset $start -range $size -target_address_space [get_bd_addr_spaces $space] $segment -force
}

# Adds the blocks core, clocks and core_reset. The core stays in reset until its clock has locked.
proc add_core {reference_clock reference_resetn} {
  global top top_parameters reset clock_mhz dsp_rate family
  block core yolith:ip:$top:1.0 {*}$top_parameters
  set outputs [list CLK_OUT1_PORT core_clk CLKOUT1_REQUESTED_OUT_FREQ $clock_mhz]
  if {$dsp_rate == 2} {
    # Both clocks come from one MMCM, the faster first, as for AMD's DPU. On UltraScale+, the wizard may then divide one
    # output in its buffers, and matched routing puts the two clock trees in one CLOCK_DELAY_GROUP (UG949).
    set outputs [list CLK_OUT1_PORT dsp_clk CLKOUT1_REQUESTED_OUT_FREQ [expr {2 * $clock_mhz}] \
      CLKOUT2_USED true CLK_OUT2_PORT core_clk CLKOUT2_REQUESTED_OUT_FREQ $clock_mhz]
    if {$family eq "xcup"} { lappend outputs PRIMITIVE Auto CLKOUT1_MATCHED_ROUTING true CLKOUT2_MATCHED_ROUTING true }
  }
  block clocks clk_wiz PRIM_SOURCE No_buffer RESET_TYPE ACTIVE_LOW RESET_PORT resetn {*}$outputs
  if {$dsp_rate == 2} { net clocks/dsp_clk core/clk2x }
  block core_reset proc_sys_reset
  net $reference_clock clocks/clk_in1
  net $reference_resetn clocks/resetn core_reset/ext_reset_in
  net clocks/core_clk core/clk core_reset/slowest_sync_clk
  net clocks/locked core_reset/dcm_locked
  net core_reset/[expr {$reset eq "rst" ? "peripheral_reset" : "peripheral_aresetn"}] core/$reset
}

# Each of the core's memory ports, with the number of the Zynq's HP port that it takes. HP0 and HP2 reach the DRAM's
# controller by different ports of it, in both families (UG585, UG1085).
proc hp_ports {} {
  return [dict filter {m_axi 0 m1_axi 2} key {*}$::memory_buses]
}

proc core_registers {} {
  return [get_bd_addr_segs -of_objects [get_bd_intf_pins core/s_axil]]
}

proc finish_blocks {} {
  validate_bd_design
  save_bd_design
  set_property synth_checkpoint_mode None [get_files system.bd]
  generate_target all [get_files system.bd]
  make_wrapper -files [get_files system.bd] -top -import
  set_property top system_wrapper [current_fileset]
}
