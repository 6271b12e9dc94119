`default_nettype none

// The read master. Up to 17 bursts are in flight under one ID, and each beat goes to the client that asked for it.
// A client cannot refuse a beat; yolith_read_requester sees that it has room. While `flush` is high it only finishes
// the bursts in flight. Assumes that memory sends no beat that was not asked for.
module yolith_axi_read #(
    parameter int CLIENTS = 2
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   flush,
    input  wire  [79:0]           bases,
    input  wire  [CLIENTS-1:0]    burst_valid,
    output logic [CLIENTS-1:0]    burst_ready,
    input  wire  [yolith_pkg::BURST_BITS*CLIENTS-1:0] bursts,
    output logic [CLIENTS-1:0]    beat_valid,
    output yolith_pkg::beat_t     beat,
    output logic [CLIENTS-1:0]    finished,  // pulses with the last beat of a client's burst
    output logic [1:0]            response,  // the response to the last cycle's beat, or OKAY if there was none
    output logic                  idle,
    input  wire                   has_direction,  // the direction arbiter lets this master issue bursts
    output logic                  waiting,   // it has a burst that waits for the arbiter or for the channel
    output logic                  issued,

    output logic         ar_valid,
    input  wire          ar_ready,
    output logic [31:0]  ar_address,
    output logic [3:0]   ar_last_beat,
    input  wire          r_valid,
    output logic         r_ready,
    input  wire  [255:0] r_data,
    input  wire  [1:0]   r_response,
    input  wire          r_last
);
  yolith_pkg::burst_t issued_burst;
  logic [CLIENTS-1:0] issued_client, client;
  logic order_room, address_idle, in_flight, starts_upper, ends_upper, first_q, take;

  yolith_axi_address #(.CLIENTS(CLIENTS)) address (
      .clk, .rst, .flush, .bases, .burst_valid, .burst_ready, .bursts,
      .may_issue(has_direction && order_room), .issued, .issued_client, .issued_burst, .issued_last_beat(), .idle(address_idle),
      .axi_valid(ar_valid), .axi_ready(ar_ready), .axi_address(ar_address), .axi_last_beat(ar_last_beat)
  );

  assign take = r_valid && r_ready;

  yolith_fifo #(.WIDTH(CLIENTS + 2), .DEPTH(16)) order (
      .clk, .rst, .in_valid(issued), .in_ready(order_room),
      .in_data({issued_client, issued_burst.address[0], issued_burst.address[0] ^ issued_burst.last_word[0]}),
      .out_valid(r_ready), .out_ready(take && r_last), .out_data({client, starts_upper, ends_upper})
  );

  yolith_credits #(.WIDTH(5)) outstanding (.clk, .rst, .give(issued), .take(take && r_last), .available(in_flight));
  assign waiting = !address_idle;
  assign idle = address_idle && !in_flight;

  always_ff @(posedge clk) begin
    beat <= {!r_last || ends_upper, !first_q || !starts_upper, r_data};
    beat_valid <= take ? client : '0;
    finished <= take && r_last ? client : '0;
    response <= take ? r_response : 2'b00;
    if (take) first_q <= r_last;
    if (rst) begin
      {beat_valid, finished} <= '0;
      response <= 2'b00;
      first_q <= 1'b1;
    end
  end

`ifdef YOLITH_ASSERTIONS
  yolith_assert every_beat_was_asked_for (.clk, .rst, .holds(!r_valid || in_flight));
`endif
endmodule

`default_nettype wire
