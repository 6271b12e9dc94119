`default_nettype none

// Asks for segments in bursts, each only once a buffer of DEPTH beats has room for the longest burst.
// Read data therefore never waits, and no client can block another on the shared port.
module yolith_read_requester #(
    parameter int DEPTH = 32,  // the beats that the buffer holds
    parameter int BURST = 32   // the words in the longest burst
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire                       segment_valid,
    output logic                      segment_ready,
    input  wire yolith_pkg::segment_t segment,
    output logic                      burst_valid,
    input  wire                       burst_ready,
    output yolith_pkg::burst_t        burst,
    input  wire                       freed           // a beat left the buffer
);
  localparam int BITS = $clog2(DEPTH) + 1;
  logic [BITS-1:0] room_q;
  logic [4:0] asked_q;
  logic split_valid, has_room, freed_q;

  yolith_burst_splitter #(.BURST(BURST)) splitter (
      .clk, .rst, .segment_valid, .segment_ready, .segment,
      .burst_valid(split_valid), .burst_ready(burst_ready && has_room), .burst
  );

  // The splitter pauses for a cycle after each burst, which gives `room_q` time to fall by `asked_q`.
  assign has_room = room_q[BITS-1:4] != '0;
  assign burst_valid = split_valid && has_room;

  always_ff @(posedge clk) begin
    asked_q <= burst_valid && burst_ready ? 5'((6'(burst.last_word) + 6'(burst.address[0]) + 6'd2) >> 1) : '0;
    freed_q <= freed;
    room_q  <= room_q - BITS'(asked_q) + BITS'(freed_q);
    if (rst) begin
      asked_q <= '0;
      freed_q <= 1'b0;
      room_q  <= BITS'(DEPTH);
    end
  end

`ifdef YOLITH_ASSERTIONS
  yolith_assert asks_within_its_room (.clk, .rst, .holds(room_q <= BITS'(DEPTH)));
`endif
endmodule

`default_nettype wire
