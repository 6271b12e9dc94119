`default_nettype none

// All of the stand-alone system except the core. Everything runs on `clk`, except the first registers behind the
// camera's pins and the last before the display's; an asynchronous FIFO separates each of those from the rest. `rst` is
// the core's reset.
// Assumes that, before a frame runs, the host has loaded a program, set the other base registers, and enabled the
// interrupts.
module yolith_standalone #(
    parameter int UART_DIVISOR = 109,  // cycles in a bit
    parameter int SCCB_DIVISOR = 250,  // cycles in a quarter of a bit
    parameter int MEMORY_BYTES = 1376256
) (
    input  wire  clk,
    input  wire  async_rst,
    output logic rst,
    input  wire  irq,
    input  wire  uart_rx,
    output logic uart_tx,

    input  wire        cam_pclk,
    input  wire        cam_vsync,
    input  wire        cam_href,
    input  wire  [7:0] cam_data,
    output logic       cam_reset_n,
    output logic       cam_power_down,
    output logic       cam_scl,
    input  wire        cam_sda_in,
    output logic       cam_sda_low,  // open drain: pull SDA down while this is high

    input  wire         lcd_clk,
    output logic        lcd_hsync_n,
    output logic        lcd_vsync_n,
    output logic        lcd_de,
    output logic [15:0] lcd_rgb,

    output logic [19:0] m_axil_address,  // to the core's registers; serves reads and writes
    output logic        m_axil_awvalid,
    input  wire         m_axil_awready,
    output logic [31:0] m_axil_wdata,
    output logic        m_axil_wvalid,
    input  wire         m_axil_wready,
    input  wire  [1:0]  m_axil_bresp,
    input  wire         m_axil_bvalid,
    output logic        m_axil_arvalid,
    input  wire         m_axil_arready,
    input  wire  [31:0] m_axil_rdata,
    input  wire  [1:0]  m_axil_rresp,
    input  wire         m_axil_rvalid,

    input  wire  [31:0]  s_axi_awaddr,  // the core's memory; see `yolith_block_memory`
    input  wire          s_axi_awvalid,
    output logic         s_axi_awready,
    input  wire  [255:0] s_axi_wdata,
    input  wire  [31:0]  s_axi_wstrb,
    input  wire          s_axi_wlast,
    input  wire          s_axi_wvalid,
    output logic         s_axi_wready,
    output logic [1:0]   s_axi_bresp,
    output logic         s_axi_bvalid,
    input  wire          s_axi_bready,
    input  wire  [31:0]  s_axi_araddr,
    input  wire  [7:0]   s_axi_arlen,
    input  wire          s_axi_arvalid,
    output logic         s_axi_arready,
    output logic [255:0] s_axi_rdata,
    output logic [1:0]   s_axi_rresp,
    output logic         s_axi_rlast,
    output logic         s_axi_rvalid,
    input  wire          s_axi_rready
);
  yolith_board_pkg::request_t host_request, loop_request, request;
  yolith_board_pkg::response_t response, board_response, camera_response, memory_response;
  yolith_board_pkg::settings_t settings;
  yolith_board_pkg::video_t video;
  yolith_board_pkg::box_t box;
  logic [79:0] result;
  logic [31:0] cycles, pixel_data;
  logic [23:0] picture;
  logic [21:0] pixel_address;
  logic [17:0] token;
  logic [15:0] score, shown_rgb;
  logic host_valid, host_done, loop_valid, loop_done;
  logic board_start, board_done, camera_start, camera_done, memory_start, memory_done;
  logic early_rst, token_valid, pixel_valid, ignoring, result_valid, failed, finished, torn, skipped, unshown;
  logic scan_read, scan_rewind, scanning;

  // `rst` rises on a clock edge too, so that no block RAM's address changes between edges.
  yolith_reset_synchronizer reset (.clk, .async_rst, .rst(early_rst));
  yolith_synchronizer reset_edge (.clk, .in(early_rst), .out(rst));

  // The serial bridge and the bus
  yolith_uart_bridge #(.DIVISOR(UART_DIVISOR)) bridge (
      .clk, .rst, .rx(uart_rx), .tx(uart_tx), .valid(host_valid), .request(host_request), .done(host_done), .response
  );

  yolith_bus bus (.*);

  yolith_board_registers #(.MEMORY_BYTES(MEMORY_BYTES)) registers (
      .start(board_start), .done(board_done), .response(board_response), .*
  );

  yolith_sccb #(.DIVISOR(SCCB_DIVISOR)) sccb (
      .clk, .rst, .start(camera_start), .request, .done(camera_done), .response(camera_response),
      .scl(cam_scl), .sda_in(cam_sda_in), .sda_low(cam_sda_low)
  );

  yolith_block_memory #(.BYTES(MEMORY_BYTES)) memory (.start(memory_start), .done(memory_done), .response(memory_response), .*);

  // From the camera's picture to a box
  yolith_dvp_receiver receiver (
      .async_rst, .pclk(cam_pclk), .vsync(cam_vsync), .href(cam_href), .data(cam_data), .clk, .token_valid, .token
  );

  yolith_frame_checker frame_checker (.clk, .rst(rst || !settings.run), .token_valid, .token, .video, .torn);

  yolith_scaler scaler (.*);

  yolith_frame_loop frame_loop (.valid(loop_valid), .request(loop_request), .done(loop_done), .*);

  yolith_box_decoder box_decoder (.*);

  // From the camera's picture to the display
  yolith_frame_store frame_store (
      .clk, .rst, .video, .unshown, .read(scan_read), .rewind(scan_rewind), .scanning, .rgb(shown_rgb)
  );

  yolith_display display (
      .clk, .rst, .async_rst, .box, .read(scan_read), .rewind(scan_rewind), .scanning, .rgb(shown_rgb),
      .lcd_clk, .lcd_hsync_n, .lcd_vsync_n, .lcd_de, .lcd_rgb
  );

`ifdef YOLITH_ASSERTIONS
  logic [4:0] set_up_q;

  always @(posedge clk) begin
    if (m_axil_wvalid && !loop_valid) begin
      if (m_axil_address == yolith_isa::INSTRUCTION_WINDOW) set_up_q[0] <= 1'b1;
      if (m_axil_address == 20'(yolith_isa::REG_BASE0)) set_up_q[1] <= 1'b1;
      if (m_axil_address == 20'(yolith_isa::REG_BASE1)) set_up_q[2] <= 1'b1;
      if (m_axil_address == 20'(yolith_isa::REG_BASE3)) set_up_q[3] <= 1'b1;
      if (m_axil_address == 20'(yolith_isa::REG_INTERRUPT_ENABLE)) set_up_q[4] <= m_axil_wdata[yolith_isa::INTERRUPT_DONE];
    end
    if (rst) set_up_q <= '0;
    else if (loop_valid) assert (&set_up_q) else $fatal(1, "%m: the loop runs a core that the host has not set up");
  end
`endif
endmodule

`default_nettype wire
