# The core out of context. Its ports are left untimed, since every output comes from a register.
# `make vivado` replaces this figure with CLOCK_MHZ, or the target's own.
set clock_mhz 300

create_clock -name core_clk -period [expr {1000.0 / $clock_mhz}] [get_ports clk]
set_property HD.CLK_SRC BUFGCTRL_X0Y0 [get_ports clk]
