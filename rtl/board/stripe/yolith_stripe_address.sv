`default_nettype none

// One address channel of yolith_axi_stripe. It cuts each burst into pieces where its stripes end, and sends each piece
// to the port that owns its stripe. The outputs from `offered` to `ends_burst` describe the next piece.
// Throughput: a piece each cycle, and 1 more cycle for each burst.
module yolith_stripe_address #(
    parameter int AXI_BITS = 256
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         in_valid,
    output logic        in_ready,
    input  wire  [31:0] in_address,
    input  wire  [7:0]  in_length,

    output logic        offered,     // there is a piece, and its port's channel is free
    output logic        port,
    output logic [2:0]  last_beat,   // counted in the wide beats of the input
    output logic        ends_burst,
    input  wire         issue,       // only while `offered`

    output logic [1:0]  out_valid,   // each of these has port 0, and above it port 1
    input  wire  [1:0]  out_ready,
    output logic [63:0] out_address,
    output logic [15:0] out_length
);
  localparam int BEAT = $clog2(AXI_BITS / 8), STRIPE = BEAT + 3;  // the lowest address bit that counts each
  logic [31:0] address_q;
  logic [7:0] beats_left_q;
  logic [2:0] room;

  assign room = ~address_q[BEAT+:3];
  assign port = address_q[STRIPE];
  assign ends_burst = beats_left_q <= 8'(room);
  assign last_beat = ends_burst ? beats_left_q[2:0] : room;
  assign offered = !in_ready && !out_valid[port];

  always_ff @(posedge clk) begin
    if (in_ready) {address_q, beats_left_q, in_ready} <= {in_address, in_length, !in_valid};
    if (issue) begin
      address_q <= {address_q[31:STRIPE] + 1'b1, STRIPE'(0)};
      beats_left_q <= beats_left_q - 8'(room) - 1'b1;
      in_ready <= ends_burst;
    end
    for (int i = 0; i < 2; i++) begin
      if (out_ready[i]) out_valid[i] <= 1'b0;
      if (issue && port == 1'(i)) {out_valid[i], out_address[32*i+:32], out_length[8*i+:8]} <= {1'b1, address_q, 4'd0, last_beat, 1'b1};
    end
    if (rst) {in_ready, out_valid, out_address, out_length} <= {1'b1, 82'd0};
  end
endmodule

`default_nettype wire
