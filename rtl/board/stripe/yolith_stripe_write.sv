`default_nettype none

// The write side of yolith_axi_stripe. A buffer for each port lets one send a piece while the other's is still coming
// in. A burst is answered once all its pieces have been, with the worst of their responses.
module yolith_stripe_write #(
    parameter int AXI_BITS = 256
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire  [31:0]           s_axi_awaddr,
    input  wire  [7:0]            s_axi_awlen,
    input  wire                   s_axi_awvalid,
    output logic                  s_axi_awready,
    input  wire  [AXI_BITS-1:0]   s_axi_wdata,
    input  wire  [AXI_BITS/8-1:0] s_axi_wstrb,
    input  wire                   s_axi_wvalid,
    output logic                  s_axi_wready,
    output logic [1:0]            s_axi_bresp,
    output logic                  s_axi_bvalid,
    input  wire                   s_axi_bready,

    output logic [63:0]           m_axi_awaddr,
    output logic [15:0]           m_axi_awlen,
    output logic [1:0]            m_axi_awvalid,
    input  wire  [1:0]            m_axi_awready,
    output logic [AXI_BITS-1:0]   m_axi_wdata,
    output logic [AXI_BITS/8-1:0] m_axi_wstrb,
    output logic [1:0]            m_axi_wlast,
    output logic [1:0]            m_axi_wvalid,
    input  wire  [1:0]            m_axi_wready,
    input  wire  [3:0]            m_axi_bresp,
    input  wire  [1:0]            m_axi_bvalid,
    output logic [1:0]            m_axi_bready
);
  localparam int HALF = AXI_BITS / 2, STROBES = HALF / 8;
  logic [2:0] last_beat, data_last_beat;
  logic [1:0] has_room;
  logic offered, port, ends_burst, issue, data_room, response_room;
  logic sending, data_port, takes_beat, ends_piece, expected, due_port, due_ends_burst, answered;

  yolith_stripe_address #(.AXI_BITS(AXI_BITS)) address (
      .in_valid(s_axi_awvalid), .in_ready(s_axi_awready), .in_address(s_axi_awaddr), .in_length(s_axi_awlen),
      .out_valid(m_axi_awvalid), .out_ready(m_axi_awready), .out_address(m_axi_awaddr), .out_length(m_axi_awlen), .*
  );
  assign issue = offered && data_room && response_room;

  // Data
  yolith_fifo #(.WIDTH(4), .DEPTH(4)) data_order (
      .clk, .rst, .in_valid(issue), .in_ready(data_room), .in_data({port, last_beat}),
      .out_valid(sending), .out_ready(takes_beat && ends_piece), .out_data({data_port, data_last_beat})
  );
  assign s_axi_wready = sending && has_room[data_port];
  assign takes_beat = s_axi_wvalid && s_axi_wready;
  yolith_loop #(.WIDTH(3)) beat_loop (.clk, .rst, .step(takes_beat), .last_index(data_last_beat), .index(), .last(ends_piece));

  genvar i;
  generate
    for (i = 0; i < 2; i++) begin : g_port
      logic [AXI_BITS-1:0] data;
      logic [2*STROBES-1:0] strobes;
      logic last, upper_q, has_beat, half_ready;

      yolith_fifo #(.WIDTH(1 + 2 * STROBES + AXI_BITS), .DEPTH(16)) beats (
          .clk, .rst, .in_valid(takes_beat && data_port == 1'(i)), .in_ready(has_room[i]), .in_data({ends_piece, s_axi_wstrb, s_axi_wdata}),
          .out_valid(has_beat), .out_ready(half_ready && upper_q), .out_data({last, strobes, data})
      );
      always_ff @(posedge clk) upper_q <= !rst && (upper_q ^ (has_beat && half_ready));
      yolith_skid #(.WIDTH(1 + STROBES + HALF)) halves (
          .clk, .rst, .in_valid(has_beat), .in_ready(half_ready),
          .in_data({last && upper_q, strobes[STROBES*upper_q+:STROBES], data[HALF*upper_q+:HALF]}),
          .out_valid(m_axi_wvalid[i]), .out_ready(m_axi_wready[i]),
          .out_data({m_axi_wlast[i], m_axi_wstrb[STROBES*i+:STROBES], m_axi_wdata[HALF*i+:HALF]})
      );
    end
  endgenerate

  // Responses
  yolith_fifo #(.WIDTH(2), .DEPTH(32)) response_order (
      .clk, .rst, .in_valid(issue), .in_ready(response_room), .in_data({port, ends_burst}),
      .out_valid(expected), .out_ready(answered), .out_data({due_port, due_ends_burst})
  );
  assign m_axi_bready = expected && !s_axi_bvalid ? {due_port, !due_port} : 2'b00;
  assign answered = (m_axi_bvalid & m_axi_bready) != '0;

  always_ff @(posedge clk) begin
    if (answered) {s_axi_bvalid, s_axi_bresp} <= {due_ends_burst, s_axi_bresp | m_axi_bresp[2*due_port+:2]};
    if (rst || (s_axi_bvalid && s_axi_bready)) {s_axi_bvalid, s_axi_bresp} <= '0;
  end
endmodule

`default_nettype wire
