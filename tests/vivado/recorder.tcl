# Stands in for `vivado -mode batch -source SCRIPT`. It builds nothing.
#
# It refuses any command, option, property, IP or IP's pin that is not in known.tcl, and any file that is missing.
# It appends each call to calls.tsv: the command, then option=value or =argument. An object is kind:name.
# SLACKS in the environment gives the worst slacks: of the core's own paths, of all setup checks, of all holds, and of
# the paths on the second clock. FAST_PERIOD gives that clock a period other than half the first one's.
source [file join [file dirname [info script]] known.tcl]

set record [open calls.tsv a]
fconfigure $record -buffering line
set cells {}
set files {}
set period 0

proc note {args} { puts $::record [join [string map {\n { }} $args] \t] }

proc check {name allowed what} {
  if {$name ni $allowed} { error "unknown $what: $name" }
}

proc listed {cell kind} {
  set ip [dict get $::cells $cell]
  expr {[dict exists $ip $kind] ? [dict get $ip $kind] : {}}
}

proc kind_of {object} { lindex [split $object :] 0 }
proc name_of {object} { string range $object [string length [kind_of $object]]+1 end }

# The packaged core's pins and parameters are checked against its Verilog afterwards.
proc check_member {path kinds} {
  regexp {^([^/]*)/?(.*)} $path -> cell member
  check $cell [dict keys $::cells] block
  if {[dict get $::cells $cell] ne "packaged"} {
    check $member [concat {*}[lmap kind $kinds {listed $cell $kind}]] "member of $cell"
  }
}

proc check_property {object name} {
  if {[kind_of $object] eq "bd_cells"} {
    if {![regexp {^CONFIG\.(.*)} $name -> name]} { error "unknown property of a block: $name" }
    check_member [name_of $object]/$name config
  } else {
    check $name [dict get $::properties [kind_of $object]] "property of [kind_of $object]"
  }
}

# Constraints are not full Tcl: they have no loops, conditions or procedures.
proc read_constraints {path} {
  set xdc [interp create -safe]
  foreach name [$xdc eval info commands] {
    if {$name ni {set list expr}} { interp hide $xdc $name }
  }
  foreach name [dict keys $::commands] { interp alias $xdc $name {} call $name }
  set file [open $path]
  $xdc eval [read $file]
  close $file
}

proc add_sources {paths} {
  foreach path $paths {
    if {![file isfile $path]} { error "no such file: $path" }
    lappend ::files [file tail $path]
    note file $path
    if {[file extension $path] eq ".xdc"} { read_constraints $path }
  }
}

proc store {object name value} {
  check_property $object $name
  note property $object $name $value
  switch $name {
    CONFIG.CLK_OUT1_PORT - CONFIG.CLK_OUT2_PORT {
      dict set ::cells [name_of $object] outputs [list $value {*}[listed [name_of $object] outputs]]
    }
    CONFIG.CLKOUT1_REQUESTED_OUT_FREQ - CONFIG.CLKOUT2_REQUESTED_OUT_FREQ { set ::period [expr {1000.0 / $value}] }
    generic { set ::period [expr {1000.0 / [lindex [split $value =] 1]}] }
  }
}

proc fetch {name object} {
  check_property $object $name
  switch $name {
    PERIOD {
      if {$object ne "clocks:dsp_clk*"} { return $::period }
      return [expr {[info exists ::env(FAST_PERIOD)] ? $::env(FAST_PERIOD) : $::period / 2}]
    }
    PROGRESS { return [expr {[info exists ::env(PROGRESS)] ? $::env(PROGRESS) : "100%"}] }
    SLACK { return [lindex $::env(SLACKS) [lsearch {own setup hold fast} [name_of $object]]] }
    IP_DIR { file mkdir ip_dir; return ip_dir }
    CONFIG.Component_Name { return system_[name_of $object]_0 }
  }
}

proc call {command args} {
  set options {}
  set words {}
  set fields {}
  set allowed [dict get $::commands $command]
  while {[llength $args]} {
    set args [lassign $args word]
    if {"$word=" in $allowed} {
      set args [lassign $args value]
      dict set options $word $value
      lappend fields $word=$value
    } elseif {[regexp {^-[a-z]} $word]} {
      check $word $allowed "option of $command"
      dict set options $word 1
      lappend fields $word=
    } else {
      lappend words $word
      lappend fields =$word
    }
  }
  note $command {*}$fields
  lassign $words first second third

  switch -glob -- $command {
    add_files - read_verilog - read_xdc { add_sources $first }
    create_bd_design { lappend ::files $first.bd }
    create_bd_cell {
      set ip [dict get $options -vlnv]
      if {![string match yolith:* $ip]} { check $ip [dict keys $::ips] IP }
      dict set ::cells $first [expr {[string match yolith:* $ip] ? "packaged" : [dict get $::ips $ip]}]
    }
    create_bd_intf_port { check [dict get $options -vlnv] $::interface_types interface }
    create_bd_port { return bd_ports:$first }
    create_clock { if {[dict get $options -name] eq "core_clk"} { set ::period [dict get $options -period] } }
    set_property {
      if {[dict exists $options -dict]} {
        dict for {name value} [dict get $options -dict] { store $first $name $value }
      } else {
        store $third $first $second
      }
    }
    get_property { return [fetch $first $second] }
    get_timing_paths {
      if {"clocks:dsp_clk*" in [dict values $options]} { return timing_paths:fast }
      return timing_paths:[expr {[dict exists $options -from] ? "own" : [dict exists $options -hold] ? "hold" : "setup"}]
    }
    ipx::add_bus_parameter { check $first $::bus_parameters "bus parameter"; return bus_parameter:$first }
    all_outputs { return ports:outputs }
    write_bitstream { close [open $first w] }
    current_* - ipx::current_core { return [lindex [split $command _] end]: }
    get_* - ipx::get_* {
      if {[dict exists $options -of_objects] && $first eq ""} { return [dict get $options -of_objects] }
      if {$command eq "get_ports" && $first eq ""} { return ports:[dict get $options -filter] }
      switch $command {
        get_bd_cells { check $first [dict keys $::cells] block }
        get_bd_pins { check_member $first {inputs outputs}; note direction $first [direction $first] }
        get_bd_intf_pins { check_member $first interfaces }
        get_bd_addr_segs - get_bd_addr_spaces { check_member $first addresses }
        get_files { check $first $::files file }
        get_runs { check $first {synth_1 impl_1} run }
      }
      return [regsub {^(ipx::)?get_} $command {}]:$first
    }
  }
}

proc direction {path} {
  lassign [split $path /] cell pin
  if {[dict get $::cells $cell] eq "packaged"} { return packaged }
  expr {$pin in [listed $cell outputs] ? "output" : "input"}
}

set script [lindex $argv [lsearch -exact $argv -source]+1]
set argv [expr {"-tclargs" in $argv ? [lrange $argv [lsearch -exact $argv -tclargs]+1 end] : {}}]
note script [file tail $script]

# The script runs apart, so that it cannot lean on the recorder's own variables or procedures.
interp create vivado
foreach name [dict keys $commands] { interp alias vivado $name {} call $name }
vivado eval [list set argv $argv]
vivado eval [list source $script]

dict for {cell ip} $cells {
  if {$ip ne "packaged"} { note needs $cell {*}[listed $cell inputs] {*}[listed $cell interfaces] }
}
