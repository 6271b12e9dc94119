# What the recorder accepts. Add a name only after finding it in AMD's documents or in a project that Vivado builds.
#
# Those on GitHub that most of it comes from:
#   alinxalinx/AX7450B_2023.1             course_s1_fpga/13_PCIe_test/Vivado/auto_create_project
#   analogdevicesinc/hdl                  library/scripts/adi_ip_xilinx.tcl, projects/scripts/adi_project_xilinx.tcl,
#                                         projects/common/zc702/zc702_system_bd.tcl, library/axi_dmac/axi_dmac_constr.ttcl
#   FeSens/openTPU                        boards/ypcb-00338/vivado/bd.tcl and build.tcl, tools/memch_ooc.tcl
#   ikwzm/ZynqMP-FPGA-Linux-Example-4-Kv260  fpga/traffic_checker_hp_128/design_1_bd_2023.1.tcl
#   ryuz/jelly                            projects/kv260/kv260_mem_access/sync/vivado2022.2/design_1.tcl
#   RHSResearchLLC/NiteFury-and-LiteFury  Sample-Projects/Project-0/FPGA-A200T-3/src/bd/project_bd.tcl
#   RedPitaya/RedPitaya-FPGA              red_pitaya_vivado_Z20.tcl
#   Xilinx/finn                           src/finn/transformation/fpgadataflow/templates.py
# The hardware manager and synth_design are from UG835. The rest was found word for word in other public scripts.

# Each command's options. One that ends in = takes a value.
set commands {
  add_files {-fileset= -norecurse}
  all_clocks {}
  all_outputs {}
  assign_bd_address {-offset= -range= -target_address_space= -force}
  connect_bd_intf_net {}
  connect_bd_net {}
  connect_hw_server {}
  create_bd_cell {-type= -vlnv=}
  create_bd_design {}
  create_bd_intf_port {-mode= -vlnv=}
  create_bd_port {-dir= -type=}
  create_clock {-name= -period=}
  create_generated_clock {-name=}
  create_project {-force -in_memory -part=}
  current_design {}
  current_fileset {}
  current_project {}
  generate_target {}
  get_bd_addr_segs {-of_objects=}
  get_bd_addr_spaces {}
  get_bd_cells {}
  get_bd_intf_pins {}
  get_bd_intf_ports {}
  get_bd_pins {}
  get_bd_ports {}
  get_clocks {}
  get_files {}
  get_hw_devices {}
  get_ips {}
  get_pins {-hierarchical -filter=}
  get_ports {-filter=}
  get_property {}
  get_runs {}
  get_timing_paths {-max_paths= -setup -hold -from= -to=}
  ipx::add_bus_parameter {}
  ipx::associate_bus_interfaces {-busif= -clock= -reset=}
  ipx::create_xgui_files {}
  ipx::current_core {}
  ipx::get_bus_interfaces {-of_objects=}
  ipx::infer_bus_interface {}
  ipx::package_project {-root_dir= -vendor= -library= -taxonomy= -import_files}
  ipx::save_core {}
  ipx::update_checksums {}
  launch_runs {-jobs=}
  make_wrapper {-files= -top -import}
  open_hw_manager {}
  open_hw_target {}
  open_run {}
  opt_design {}
  phys_opt_design {}
  place_design {}
  program_hw_devices {}
  read_verilog {-sv}
  read_xdc {-mode=}
  report_cdc {-details -file=}
  report_power {-file=}
  report_timing_summary {-max_paths= -report_unconstrained -file=}
  report_utilization {-hierarchical -file=}
  route_design {}
  save_bd_design {}
  set_false_path {-from= -to=}
  set_input_delay {-clock= -clock_fall -max -min}
  set_max_delay {-datapath_only -from= -to=}
  set_output_delay {-clock=}
  set_property {-dict=}
  synth_design {-top= -mode= -generic=}
  update_compile_order {-fileset=}
  update_ip_catalog {}
  validate_bd_design {}
  wait_on_run {}
  write_bitstream {-force -bin_file}
  write_cfgmem {-force -format= -interface= -size= -disablebitswap -loadbit= -file=}
  write_checkpoint {-force}
}

# By kind of object.
set properties {
  bd_intf_ports {CONFIG.FREQ_HZ}
  bd_ports {CONFIG.POLARITY}
  bus_parameter {value}
  clocks {PERIOD}
  core {name version}
  design {CFGBVS CONFIG_VOLTAGE BITSTREAM.GENERAL.COMPRESS BITSTREAM.CONFIG.SPI_BUSWIDTH}
  files {USED_IN_SYNTHESIS PROCESSING_ORDER synth_checkpoint_mode}
  fileset {top generic}
  hw_devices {PROGRAM.FILE}
  ips {IP_DIR}
  ports {PACKAGE_PIN IOSTANDARD PULLUP HD.CLK_SRC}
  project {ip_repo_paths}
  runs {strategy PROGRESS}
  timing_paths {SLACK}
}

set bus_parameters {
  PROTOCOL MAX_BURST_LENGTH SUPPORTS_NARROW_BURST NUM_READ_OUTSTANDING NUM_WRITE_OUTSTANDING POLARITY
}

set interface_types {
  xilinx.com:interface:pcie_7x_mgt_rtl:1.0 xilinx.com:interface:diff_clock_rtl:1.0 xilinx.com:interface:ddrx_rtl:1.0
  xilinx.com:display_processing_system7:fixedio_rtl:1.0
}

# Each IP's CONFIG properties, pins, interfaces, and address spaces and segments.
set ips {
  xilinx.com:ip:clk_wiz {
    config {
      PRIM_SOURCE RESET_TYPE RESET_PORT CLK_OUT1_PORT CLKOUT1_REQUESTED_OUT_FREQ
      CLKOUT2_USED CLK_OUT2_PORT CLKOUT2_REQUESTED_OUT_FREQ PRIMITIVE CLKOUT1_MATCHED_ROUTING CLKOUT2_MATCHED_ROUTING
    }
    inputs {clk_in1 resetn}
    outputs {locked}
  }
  xilinx.com:ip:mig_7series {
    config {BOARD_MIG_PARAM RESET_BOARD_INTERFACE XML_INPUT_FILE Component_Name}
    inputs {sys_rst aresetn}
    outputs {ui_clk ui_clk_sync_rst mmcm_locked init_calib_complete}
    interfaces {SYS_CLK DDR3 S_AXI}
    addresses {memmap/memaddr}
  }
  xilinx.com:ip:proc_sys_reset {
    inputs {slowest_sync_clk ext_reset_in dcm_locked}
    outputs {interconnect_aresetn peripheral_aresetn peripheral_reset}
  }
  xilinx.com:ip:processing_system7 {
    config {
      PCW_FPGA0_PERIPHERAL_FREQMHZ PCW_USE_M_AXI_GP0 PCW_USE_S_AXI_HP0 PCW_S_AXI_HP0_DATA_WIDTH
      PCW_USE_S_AXI_HP2 PCW_S_AXI_HP2_DATA_WIDTH PCW_USE_FABRIC_INTERRUPT PCW_IRQ_F2P_INTR
    }
    inputs {M_AXI_GP0_ACLK S_AXI_HP0_ACLK S_AXI_HP2_ACLK IRQ_F2P}
    outputs {FCLK_CLK0 FCLK_RESET0_N}
    interfaces {DDR FIXED_IO M_AXI_GP0 S_AXI_HP0 S_AXI_HP2}
    addresses {Data S_AXI_HP0/HP0_DDR_LOWOCM S_AXI_HP2/HP2_DDR_LOWOCM}
  }
  xilinx.com:ip:smartconnect {
    config {NUM_SI NUM_MI NUM_CLKS}
    inputs {aresetn aclk aclk1 aclk2}
    interfaces {S00_AXI S01_AXI M00_AXI}
  }
  xilinx.com:ip:util_ds_buf {
    config {C_BUF_TYPE}
    outputs {IBUF_OUT}
    interfaces {CLK_IN_D}
  }
  xilinx.com:ip:xdma {
    config {
      pl_link_cap_max_link_width pl_link_cap_max_link_speed plltype axi_data_width axisten_freq pf0_device_id
      cfg_mgmt_if xdma_rnum_chnl xdma_wnum_chnl xdma_num_usr_irq pf0_msi_enabled pf0_msix_enabled
      axilite_master_en axilite_master_scale axilite_master_size pciebar2axibar_axil_master
    }
    inputs {sys_clk sys_rst_n usr_irq_req}
    outputs {axi_aclk axi_aresetn user_lnk_up usr_irq_ack msi_enable}
    interfaces {pcie_mgt M_AXI M_AXI_LITE}
    addresses {M_AXI M_AXI_LITE}
  }
  xilinx.com:ip:xlconcat {
    config {NUM_PORTS}
    inputs {In0 In1}
    outputs {dout}
  }
  xilinx.com:ip:xlconstant {
    config {CONST_VAL}
    outputs {dout}
  }
  xilinx.com:ip:xlslice {
    config {DIN_WIDTH DIN_FROM DIN_TO}
    inputs {Din}
    outputs {Dout}
  }
  xilinx.com:ip:zynq_ultra_ps_e {
    config {
      PSU__CRL_APB__PL0_REF_CTRL__SRCSEL PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ PSU__USE__IRQ0
      PSU__USE__M_AXI_GP0 PSU__USE__M_AXI_GP1 PSU__USE__M_AXI_GP2 PSU__MAXIGP0__DATA_WIDTH
      PSU__USE__S_AXI_GP2 PSU__SAXIGP2__DATA_WIDTH PSU__USE__S_AXI_GP4 PSU__SAXIGP4__DATA_WIDTH
      PSU__TTC0__PERIPHERAL__ENABLE PSU__TTC0__WAVEOUT__ENABLE PSU__TTC0__WAVEOUT__IO
    }
    inputs {maxihpm0_fpd_aclk saxihp0_fpd_aclk saxihp2_fpd_aclk pl_ps_irq0}
    outputs {pl_clk0 pl_resetn0 emio_ttc0_wave_o}
    interfaces {M_AXI_HPM0_FPD S_AXI_HP0_FPD S_AXI_HP2_FPD}
    addresses {Data SAXIGP2/HP0_DDR_LOW SAXIGP4/HP2_DDR_LOW}
  }
}
