# Timing for any board round vivado/yolith_pads.v.
create_clock -name sys_clk -period 5.000 [get_ports sys_clk_p]
create_generated_clock -name core_clk [get_pins clocks/CLKOUT0]
create_generated_clock -name dsp_clk [get_pins clocks/CLKOUT3]
create_generated_clock -name lcd_clk [get_pins clocks/CLKOUT2]

# The camera's pins are taken to change within 1 ns of PCLK's fall, wires included. Widen that for long wires.
create_clock -name cam_pclk -period 8.928 [get_ports cam_pclk]
set_input_delay -clock cam_pclk -clock_fall -max 1.0 [get_ports {cam_vsync cam_href cam_data[*]}]
set_input_delay -clock cam_pclk -clock_fall -min -1.0 [get_ports {cam_vsync cam_href cam_data[*]}]

# The two FIFOs' entries, each of which is read two cycles or more after it was written.
set_max_delay -datapath_only -from [get_clocks cam_pclk] -to [get_clocks core_clk] 5.0
set_max_delay -datapath_only -from [get_clocks core_clk] -to [get_clocks lcd_clk] 5.0

# These inputs go to synchronisers. These outputs are slow, and the panel samples 78 ns after its pins change.
set_false_path -from [get_ports {resetn uart_rx cam_sda}]
set_false_path -to [get_ports {uart_tx cam_xclk cam_reset_n cam_power_down cam_scl cam_sda lcd_*}]
