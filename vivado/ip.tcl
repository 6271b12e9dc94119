# Packages the target's wrapper, or else `yolith_top`, as IP, in the folder ip/.
source [file join [file dirname [info script]] common.tcl]

file delete -force ip
create_project -force packager packager -part $part
add_files -norecurse [list inputs/yolith.sv inputs/$top.v]
set_property top $top [current_fileset]
update_compile_order -fileset sources_1
ipx::package_project -root_dir [file normalize ip] -vendor yolith -library ip -taxonomy /UserIP -import_files

set ip [ipx::current_core]
set_property name $top $ip
set_property version 1.0 $ip
foreach bus [list s_axil {*}$memory_buses] { ipx::associate_bus_interfaces -busif $bus -clock clk $ip }
if {$dsp_rate == 2} { ipx::infer_bus_interface clk2x xilinx.com:signal:clock_rtl:1.0 $ip }
ipx::associate_bus_interfaces -clock clk -reset $reset $ip
set_property value [expr {$reset eq "rst" ? "ACTIVE_HIGH" : "ACTIVE_LOW"}] \
  [ipx::add_bus_parameter POLARITY [ipx::get_bus_interfaces $reset -of_objects $ip]]

# The interconnect sizes its queues by these, and the core needs many bursts in flight to hide the memory's latency.
foreach bus $memory_buses {
  set port [ipx::get_bus_interfaces $bus -of_objects $ip]
  foreach {name value} [list PROTOCOL $protocol MAX_BURST_LENGTH 16 SUPPORTS_NARROW_BURST 0 \
      NUM_READ_OUTSTANDING $outstanding NUM_WRITE_OUTSTANDING $outstanding] {
    set_property value $value [ipx::add_bus_parameter $name $port]
  }
}

ipx::create_xgui_files $ip
ipx::update_checksums $ip
ipx::save_core $ip
