# Constraints for the core alone, out of context. `make vivado` replaces this period with that of CLOCK_MHZ, or of the
# target's clock.
set clock_mhz 300

set period [expr {1000.0 / $clock_mhz}]
create_clock -name core_clk -period $period [get_ports clk]
set_property HD.CLK_SRC BUFGCTRL_X0Y0 [get_ports clk]

# Some ports have logic behind them. Each leaves 40% of a cycle to the register and the wire at its other end.
set outside [expr {0.4 * $period}]
set inputs [get_ports -filter {DIRECTION == IN && NAME !~ clk*}]
set_input_delay -clock core_clk $outside $inputs
set_output_delay -clock core_clk $outside [all_outputs]

# That register will hang on the same clock tree, but here it has none. So the tree's delay is left out of these paths,
# and with it their hold checks, which the whole design makes.
set_max_delay -datapath_only -from $inputs $period
set_max_delay -datapath_only -from [get_clocks core_clk] -to [all_outputs] $period
