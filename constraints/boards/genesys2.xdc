# Digilent Genesys 2. The pins are from github.com/Digilent/digilent-xdc, Genesys-2-Master.xdc (Rev. H).
set part xc7k325tffg900-2

set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
set_property BITSTREAM.GENERAL.COMPRESS TRUE [current_design]
set_property BITSTREAM.CONFIG.SPI_BUSWIDTH 4 [current_design]

set_property -dict {PACKAGE_PIN AD12 IOSTANDARD LVDS} [get_ports sys_clk_p]
set_property -dict {PACKAGE_PIN AD11 IOSTANDARD LVDS} [get_ports sys_clk_n]
set_property -dict {PACKAGE_PIN R19 IOSTANDARD LVCMOS33} [get_ports resetn] ;# cpu_resetn
set_property -dict {PACKAGE_PIN Y20 IOSTANDARD LVCMOS33} [get_ports uart_rx] ;# uart_tx_in
set_property -dict {PACKAGE_PIN Y23 IOSTANDARD LVCMOS33} [get_ports uart_tx] ;# uart_rx_out

# The camera, on Pmods JA and JB. PCLK needs a clock-capable pin.
set_property -dict {PACKAGE_PIN U27 IOSTANDARD LVCMOS33} [get_ports cam_pclk] ;# JA1
set_property -dict {PACKAGE_PIN U28 IOSTANDARD LVCMOS33} [get_ports cam_power_down] ;# JA2
set_property -dict {PACKAGE_PIN T26 IOSTANDARD LVCMOS33} [get_ports cam_vsync] ;# JA3
set_property -dict {PACKAGE_PIN T27 IOSTANDARD LVCMOS33} [get_ports cam_href] ;# JA4
set_property -dict {PACKAGE_PIN T22 IOSTANDARD LVCMOS33} [get_ports cam_xclk] ;# JA7
set_property -dict {PACKAGE_PIN T23 IOSTANDARD LVCMOS33} [get_ports cam_reset_n] ;# JA8
set_property -dict {PACKAGE_PIN T20 IOSTANDARD LVCMOS33} [get_ports cam_scl] ;# JA9
set_property -dict {PACKAGE_PIN T21 IOSTANDARD LVCMOS33 PULLUP true} [get_ports cam_sda] ;# JA10
set_property -dict {PACKAGE_PIN V29 IOSTANDARD LVCMOS33} [get_ports {cam_data[0]}] ;# JB1
set_property -dict {PACKAGE_PIN V30 IOSTANDARD LVCMOS33} [get_ports {cam_data[1]}] ;# JB2
set_property -dict {PACKAGE_PIN V25 IOSTANDARD LVCMOS33} [get_ports {cam_data[2]}] ;# JB3
set_property -dict {PACKAGE_PIN W26 IOSTANDARD LVCMOS33} [get_ports {cam_data[3]}] ;# JB4
set_property -dict {PACKAGE_PIN T25 IOSTANDARD LVCMOS33} [get_ports {cam_data[4]}] ;# JB7
set_property -dict {PACKAGE_PIN U25 IOSTANDARD LVCMOS33} [get_ports {cam_data[5]}] ;# JB8
set_property -dict {PACKAGE_PIN U22 IOSTANDARD LVCMOS33} [get_ports {cam_data[6]}] ;# JB9
set_property -dict {PACKAGE_PIN U23 IOSTANDARD LVCMOS33} [get_ports {cam_data[7]}] ;# JB10

# The panel, on the FMC connector, since two Pmods are four pins short. Set VADJ to 3.3 V.
set_property -dict {PACKAGE_PIN D27 IOSTANDARD LVCMOS33} [get_ports lcd_dclk] ;# LA00_P
set_property -dict {PACKAGE_PIN C27 IOSTANDARD LVCMOS33} [get_ports lcd_de] ;# LA00_N
set_property -dict {PACKAGE_PIN D26 IOSTANDARD LVCMOS33} [get_ports lcd_hsync_n] ;# LA01_P
set_property -dict {PACKAGE_PIN C26 IOSTANDARD LVCMOS33} [get_ports lcd_vsync_n] ;# LA01_N
set_property -dict {PACKAGE_PIN H30 IOSTANDARD LVCMOS33} [get_ports {lcd_red[0]}] ;# LA02_P
set_property -dict {PACKAGE_PIN G30 IOSTANDARD LVCMOS33} [get_ports {lcd_red[1]}] ;# LA02_N
set_property -dict {PACKAGE_PIN E29 IOSTANDARD LVCMOS33} [get_ports {lcd_red[2]}] ;# LA03_P
set_property -dict {PACKAGE_PIN E30 IOSTANDARD LVCMOS33} [get_ports {lcd_red[3]}] ;# LA03_N
set_property -dict {PACKAGE_PIN H26 IOSTANDARD LVCMOS33} [get_ports {lcd_red[4]}] ;# LA04_P
set_property -dict {PACKAGE_PIN H27 IOSTANDARD LVCMOS33} [get_ports {lcd_green[0]}] ;# LA04_N
set_property -dict {PACKAGE_PIN B30 IOSTANDARD LVCMOS33} [get_ports {lcd_green[1]}] ;# LA05_P
set_property -dict {PACKAGE_PIN A30 IOSTANDARD LVCMOS33} [get_ports {lcd_green[2]}] ;# LA05_N
set_property -dict {PACKAGE_PIN D29 IOSTANDARD LVCMOS33} [get_ports {lcd_green[3]}] ;# LA06_P
set_property -dict {PACKAGE_PIN C30 IOSTANDARD LVCMOS33} [get_ports {lcd_green[4]}] ;# LA06_N
set_property -dict {PACKAGE_PIN F25 IOSTANDARD LVCMOS33} [get_ports {lcd_green[5]}] ;# LA07_P
set_property -dict {PACKAGE_PIN E25 IOSTANDARD LVCMOS33} [get_ports {lcd_blue[0]}] ;# LA07_N
set_property -dict {PACKAGE_PIN C29 IOSTANDARD LVCMOS33} [get_ports {lcd_blue[1]}] ;# LA08_P
set_property -dict {PACKAGE_PIN B29 IOSTANDARD LVCMOS33} [get_ports {lcd_blue[2]}] ;# LA08_N
set_property -dict {PACKAGE_PIN B28 IOSTANDARD LVCMOS33} [get_ports {lcd_blue[3]}] ;# LA09_P
set_property -dict {PACKAGE_PIN A28 IOSTANDARD LVCMOS33} [get_ports {lcd_blue[4]}] ;# LA09_N
