`default_nettype none

// The system's memory: block RAM behind the core's AXI4 port, with extra ports for the bus and the camera. The camera
// never waits, the bus waits for the camera, and the core waits for both.
// The AXI port moves a read beat and a write beat each cycle, with no gap between bursts. A burst's first beat comes 7
// cycles after its address, and a burst beyond BYTES gets DECERR.
// Assumes aligned INCR bursts of full beats that cross no 4 KB boundary, and strobes in whole 32-bit lanes.
module yolith_block_memory #(
    parameter int BYTES = 1376256
) (
    input wire clk,
    input wire rst,

    input  wire                             start,  // the bus, as `yolith_bus` describes it
    input  wire yolith_board_pkg::request_t request,
    output logic                            done,
    output yolith_board_pkg::response_t     response,

    input wire        pixel_valid,  // the camera: one word to write
    input wire [21:0] pixel_address,  // in 32-bit words
    input wire [31:0] pixel_data,

    input  wire  [31:0]  s_axi_awaddr,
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
  localparam int BEATS = BYTES / 32, BITS = $clog2(BEATS), RAM_LATENCY = 4, READ_DEPTH = 16;
  generate
    if (BYTES % 4096 != 0) begin : g_check_pages
      $error("BYTES must be whole pages of 4 KB");
    end
    if (BYTES >= 1 << 24) begin : g_check_window
      $error("BYTES must be below 16 MB, the size of the bus's window");
    end
  endgenerate

  logic [255:0] read_data;
  logic [31:0] side_data_q;
  logic [BITS+2:0] side_address_q;
  logic [BITS-1:0] write_address_q, read_address_q;
  logic [7:0] beats_left_q, lanes;
  logic [4:0] promised_q;
  logic in_range, bus_write_q, bus_read_q, bus_read_due, side_write_q;
  logic writing_q, write_outside_q, take, response_room, reading_q, read_outside_q, issue, due, due_last, due_outside;

  // The ports of the bus and the camera
  assign in_range = request.address[23:0] < 24'(BYTES);

  always_ff @(posedge clk) begin
    bus_read_q <= !rst && start && in_range && !request.write;
    bus_write_q <= !rst && (start ? in_range && request.write : bus_write_q && pixel_valid);
    side_write_q <= !rst && (pixel_valid ? pixel_address < 22'(BYTES / 4) : bus_write_q);
    side_address_q <= pixel_valid ? pixel_address[BITS+2:0] : request.address[BITS+4:2];
    side_data_q <= pixel_valid ? pixel_data : request.data;
    done <= !rst && ((start && !in_range) || (bus_write_q && !pixel_valid) || bus_read_due);
    response <= {!in_range, read_data[32*request.address[4:2]+:32]};
  end

  // Writes
  assign s_axi_wready = writing_q && !side_write_q && response_room;
  assign take = s_axi_wvalid && s_axi_wready;
  assign s_axi_awready = !writing_q || (take && s_axi_wlast);

  genvar i;
  generate
    for (i = 0; i < 8; i++) begin : g_lane
      assign lanes[i] = side_write_q ? side_address_q[2:0] == 3'(i) : take && !write_outside_q && &s_axi_wstrb[4*i+:4];
    end
  endgenerate

  always_ff @(posedge clk) begin
    if (take) write_address_q <= write_address_q + 1'b1;
    if (s_axi_awready) begin
      writing_q <= s_axi_awvalid;
      write_address_q <= s_axi_awaddr[5+:BITS];
      write_outside_q <= s_axi_awaddr >= 32'(BYTES);
    end
    if (rst) writing_q <= 1'b0;
  end

  yolith_fifo #(.WIDTH(2), .DEPTH(4)) write_responses (
      .clk, .rst, .in_valid(take && s_axi_wlast), .in_ready(response_room), .in_data({2{write_outside_q}}),
      .out_valid(s_axi_bvalid), .out_ready(s_axi_bready), .out_data(s_axi_bresp)
  );

  // Reads. The RAM cannot stall, so a beat is requested only when the FIFO has room for it.
  assign issue = reading_q && !bus_read_q && promised_q != 5'(READ_DEPTH);
  assign s_axi_arready = !reading_q || (issue && beats_left_q == '0);

  always_ff @(posedge clk) begin
    if (issue) {read_address_q, beats_left_q} <= {read_address_q + 1'b1, beats_left_q - 1'b1};
    if (s_axi_arready) begin
      reading_q <= s_axi_arvalid;
      read_address_q <= s_axi_araddr[5+:BITS];
      read_outside_q <= s_axi_araddr >= 32'(BYTES);
      beats_left_q <= s_axi_arlen;
    end
    promised_q <= promised_q + 5'(issue) - 5'(s_axi_rvalid && s_axi_rready);
    if (rst) {reading_q, promised_q} <= '0;
  end

  yolith_deep_ram #(.LANES(8), .LANE_BITS(32), .DEPTH(BEATS)) ram (
      .clk, .write(lanes), .write_address(side_write_q ? side_address_q[3+:BITS] : write_address_q),
      .write_data(side_write_q ? {8{side_data_q}} : s_axi_wdata),
      .read_address(bus_read_q ? request.address[5+:BITS] : read_address_q), .read_data
  );

  yolith_delay #(.WIDTH(4), .CYCLES(RAM_LATENCY)) read_delay (
      .clk, .rst, .in({bus_read_q, issue, beats_left_q == '0, read_outside_q}),
      .out({bus_read_due, due, due_last, due_outside})
  );

  yolith_fifo #(.WIDTH(259), .DEPTH(READ_DEPTH)) read_beats (
      .clk, .rst, .in_valid(due), .in_ready(), .in_data({due_last, {2{due_outside}}, read_data}),
      .out_valid(s_axi_rvalid), .out_ready(s_axi_rready), .out_data({s_axi_rlast, s_axi_rresp, s_axi_rdata})
  );

`ifdef YOLITH_ASSERTIONS
  always @(posedge clk) if (!rst) begin
    if (s_axi_awvalid) assert (s_axi_awaddr[4:0] == '0) else $fatal(1, "%m: a write burst is not aligned");
    if (s_axi_arvalid) assert (s_axi_araddr[4:0] == '0) else $fatal(1, "%m: a read burst is not aligned");
    if (s_axi_arvalid) assert (9'(s_axi_araddr[11:5]) + 9'(s_axi_arlen) < 9'd128) else $fatal(1, "%m: a read crosses 4 KB");
    if (take) assert (s_axi_wlast || write_address_q[6:0] != '1) else $fatal(1, "%m: a write crosses 4 KB");
    for (int i = 0; i < 8; i++)
      if (take) assert (s_axi_wstrb[4*i+:4] == {4{s_axi_wstrb[4*i]}}) else $fatal(1, "%m: a strobe splits a 32-bit lane");
    if (due) assert (read_beats.in_ready) else $fatal(1, "%m: the FIFO of read beats overflowed");
  end
`endif
endmodule

`default_nettype wire
