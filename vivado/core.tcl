# Synthesises, places and routes the core alone. It needs no board, only the part.
source [file join [file dirname [info script]] common.tcl]

set generics {}
dict for {name value} $parameters { lappend generics -generic $name=$value }

create_project -in_memory -part $part
read_verilog -sv inputs/yolith.sv
read_xdc -mode out_of_context inputs/core.xdc
if {$dsp_rate == 2} { read_xdc -mode out_of_context inputs/core_2x.xdc }
synth_design -top yolith_core -mode out_of_context {*}$generics
opt_design
place_design
phys_opt_design
route_design
write_checkpoint -force core.dcp
sign_off reports/core
