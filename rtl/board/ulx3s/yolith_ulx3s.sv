`default_nettype none

// The ULX3S: the core and the board's SDRAM behind its USB serial port, for the `uart` back end. See docs/board-ulx3s.md.
// All of it runs on one clock. The serial line, the button and the PLL's lock each enter through a synchroniser.
// `make route` sets the parameters from the target, and defines YOLITH_CORE_PARAMETERS as the core's.
`ifndef YOLITH_CORE_PARAMETERS
`define YOLITH_CORE_PARAMETERS .AXI_BITS(AXI_BITS)
`endif
module yolith_ulx3s #(
    parameter int PLL_REFERENCE_DIVISOR = 1,  // these four set the parameters of yolith_ecp5_pll
    parameter int PLL_MULTIPLIER        = 18,
    parameter int PLL_DIVISOR           = 5,
    parameter int PLL_LEAD              = 10,
    parameter int CAS_LATENCY           = 2,
    parameter int BAUD                  = 921_600,
    parameter int AXI_BITS              = 64
) (
    input  wire        clk_25mhz,
    input  wire        reset_button,
    input  wire        uart_rx,
    output logic       uart_tx,
    output logic [1:0] led,         // 0: the SDRAM has started; 1: the core's interrupt
    // The ESP32's GPIO0 is held high, or the ESP32 may reset the FPGA. Bit 0 is its pin on boards up to 3.0, and bit 1
    // from 3.1.6. On each board the other pin is an ESP32 pin that does no harm when high.
    output logic [1:0] wifi_gpio0,

    output logic        sdram_clk,
    output logic        sdram_cke,
    output logic        sdram_csn,
    output logic        sdram_rasn,
    output logic        sdram_casn,
    output logic        sdram_wen,
    output logic [1:0]  sdram_ba,
    output logic [12:0] sdram_a,
    output logic [1:0]  sdram_dqm,
    inout  wire  [15:0] sdram_d
);
  localparam int CLOCK_HZ = 25_000_000 / PLL_REFERENCE_DIVISOR * PLL_MULTIPLIER / PLL_DIVISOR;

  // Clock and reset. The SDRAM starts first, and the rest waits for it.
  logic clk, early_clk, locked, early_rst, sdram_rst, sdram_ready, rst, core_rst, irq;

  yolith_ecp5_pll #(
      .REFERENCE_DIVISOR(PLL_REFERENCE_DIVISOR), .MULTIPLIER(PLL_MULTIPLIER), .DIVISOR(PLL_DIVISOR), .LEAD(PLL_LEAD)
  ) pll (.*);

  yolith_reset_synchronizer reset (.clk, .async_rst(reset_button || !locked), .rst(early_rst));
  yolith_synchronizer reset_edge (.clk, .in(early_rst), .out(sdram_rst));

  always_ff @(posedge clk) {core_rst, rst, led} <= {rst, !sdram_ready, irq, !rst};
  assign wifi_gpio0 = '1;

  // The core
  logic [19:0] m_axil_address;

  // BEGIN GENERATED core: edit scripts/board_wrappers.py, then run `make generate`.
  wire m_axil_awvalid;
  wire m_axil_awready;
  wire [31:0] m_axil_wdata;
  wire m_axil_wvalid;
  wire m_axil_wready;
  wire [1:0] m_axil_bresp;
  wire m_axil_bvalid;
  wire m_axil_arvalid;
  wire m_axil_arready;
  wire [31:0] m_axil_rdata;
  wire [1:0] m_axil_rresp;
  wire m_axil_rvalid;
  wire [31:0] s_axi_awaddr;
  wire [7:0] s_axi_awlen;
  wire s_axi_awvalid;
  wire s_axi_awready;
  wire [AXI_BITS-1:0] s_axi_wdata;
  wire [AXI_BITS/8-1:0] s_axi_wstrb;
  wire s_axi_wvalid;
  wire s_axi_wready;
  wire [1:0] s_axi_bresp;
  wire s_axi_bvalid;
  wire s_axi_bready;
  wire [31:0] s_axi_araddr;
  wire [7:0] s_axi_arlen;
  wire s_axi_arvalid;
  wire s_axi_arready;
  wire [AXI_BITS-1:0] s_axi_rdata;
  wire [1:0] s_axi_rresp;
  wire s_axi_rlast;
  wire s_axi_rvalid;
  wire s_axi_rready;

  yolith_core #(
      `YOLITH_CORE_PARAMETERS
  ) core (
      .clk(clk),
      .rst(core_rst),
      .irq(irq),
      .s_axil_awaddr(m_axil_address),
      .s_axil_awvalid(m_axil_awvalid),
      .s_axil_awready(m_axil_awready),
      .s_axil_wdata(m_axil_wdata),
      .s_axil_wstrb(4'hf),
      .s_axil_wvalid(m_axil_wvalid),
      .s_axil_wready(m_axil_wready),
      .s_axil_bresp(m_axil_bresp),
      .s_axil_bvalid(m_axil_bvalid),
      .s_axil_bready(1'b1),
      .s_axil_araddr(m_axil_address),
      .s_axil_arvalid(m_axil_arvalid),
      .s_axil_arready(m_axil_arready),
      .s_axil_rdata(m_axil_rdata),
      .s_axil_rresp(m_axil_rresp),
      .s_axil_rvalid(m_axil_rvalid),
      .s_axil_rready(1'b1),
      .m_axi_awid(),
      .m_axi_awaddr(s_axi_awaddr),
      .m_axi_awlen(s_axi_awlen),
      .m_axi_awsize(),
      .m_axi_awburst(),
      .m_axi_awvalid(s_axi_awvalid),
      .m_axi_awready(s_axi_awready),
      .m_axi_wdata(s_axi_wdata),
      .m_axi_wstrb(s_axi_wstrb),
      .m_axi_wlast(),
      .m_axi_wvalid(s_axi_wvalid),
      .m_axi_wready(s_axi_wready),
      .m_axi_bid(1'b0),
      .m_axi_bresp(s_axi_bresp),
      .m_axi_bvalid(s_axi_bvalid),
      .m_axi_bready(s_axi_bready),
      .m_axi_arid(),
      .m_axi_araddr(s_axi_araddr),
      .m_axi_arlen(s_axi_arlen),
      .m_axi_arsize(),
      .m_axi_arburst(),
      .m_axi_arvalid(s_axi_arvalid),
      .m_axi_arready(s_axi_arready),
      .m_axi_rid(1'b0),
      .m_axi_rdata(s_axi_rdata),
      .m_axi_rresp(s_axi_rresp),
      .m_axi_rlast(s_axi_rlast),
      .m_axi_rvalid(s_axi_rvalid),
      .m_axi_rready(s_axi_rready),
      .clk2x(1'b0)
  );
  // END GENERATED

  // The serial bridge lets the host reach the registers and the memory. There is no camera, so an access to the
  // camera's window is refused.
  yolith_board_pkg::request_t host_request, request;
  yolith_board_pkg::response_t response, board_response, memory_response;
  logic host_valid, host_done, board_start, board_done, camera_start, memory_start, memory_done;

  yolith_uart_bridge #(.DIVISOR((CLOCK_HZ + BAUD / 2) / BAUD)) bridge (
      .clk, .rst, .rx(uart_rx), .tx(uart_tx), .valid(host_valid), .request(host_request), .done(host_done), .response
  );

  yolith_bus #(.MEMORY_WINDOWS(2)) bus (
      .loop_valid(1'b0), .loop_request(65'd0), .loop_done(), .camera_done(camera_start), .camera_response({1'b1, 32'd0}), .*
  );

  yolith_host_registers registers (.start(board_start), .done(board_done), .response(board_response), .*);

  // Memory
  logic [23:0] access_address;
  logic [15:0] access_data, rdata;
  logic [1:0] access_strobes;
  logic access_valid, access_ready, access_write, rdata_valid;

  yolith_sdram_port #(.AXI_BITS(AXI_BITS)) port (.start(memory_start), .done(memory_done), .response(memory_response), .*);

  yolith_sdram #(.CLOCK_HZ(CLOCK_HZ), .CAS_LATENCY(CAS_LATENCY)) sdram (.rst(sdram_rst), .ready(sdram_ready), .*);
endmodule

`default_nettype wire
