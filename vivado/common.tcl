# What every step shares. scripts/vivado.py gathers the sources and writes settings.tcl in the working folder.
source settings.tcl

set scripts [file dirname [file normalize [info script]]]

proc fail {message} {
  puts stderr "yolith: error: $message"
  exit 1
}

# Returns the slack of the worst path that get_timing_paths finds with these options.
proc worst_slack {args} {
  set path [get_timing_paths -max_paths 1 {*}$args]
  if {![llength $path]} { fail "no path is timed ($args), so the constraints did not apply" }
  return [get_property SLACK $path]
}

# Writes the routed design's reports into a folder, and stops unless timing is met.
proc sign_off {folder} {
  file mkdir $folder
  report_utilization -file $folder/utilisation.rpt
  report_utilization -hierarchical -file $folder/utilisation_by_module.rpt
  report_timing_summary -max_paths 20 -report_unconstrained -file $folder/timing.rpt
  report_cdc -details -file $folder/crossings.rpt
  report_power -file $folder/power.rpt

  set clock [get_clocks core_clk*]
  set period [get_property PERIOD $clock]
  set own [worst_slack -setup -from $clock -to $clock]
  if {$::dsp_rate == 2} {
    set fast [get_clocks dsp_clk*]
    if {abs($period - 2 * [get_property PERIOD $fast]) > 0.002} {
      fail "the second clock does not have exactly twice the frequency of the first; choose another CLOCK_MHZ"
    }
    # A path on the second clock gains only half of what is added to the first clock's period.
    set own [expr {min($own, 2 * [worst_slack -setup -from $fast], 2 * [worst_slack -setup -to $fast])}]
  }
  if {$own < 0} {
    fail [format "the core misses %.0f MHz by %.3f ns (%s/timing.rpt); as routed, it would pass with CLOCK_MHZ=%d" \
      [expr {1000.0 / $period}] [expr {-$own}] $folder [expr {int(1000.0 / ($period - $own))}]]
  }
  foreach kind {setup hold} {
    set slack [worst_slack -$kind]
    if {$slack < 0} {
      fail "a $kind check that does not depend on CLOCK_MHZ has a slack of $slack ns; see $folder/timing.rpt"
    }
  }
  puts [format "yolith: timing is met at %.1f MHz, with %.3f ns to spare in the core" [expr {1000.0 / $period}] $own]
}
