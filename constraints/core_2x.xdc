# Follows core.xdc for a core whose DSP slices run on `clk2x`. Both clocks rise at time 0, so Vivado times every path
# between them as synchronous, in one cycle of the faster. No path has an exception.
set clock_mhz 300

create_clock -name dsp_clk -period [expr {500.0 / $clock_mhz}] [get_ports clk2x]
set_property HD.CLK_SRC BUFGCTRL_X0Y1 [get_ports clk2x]
