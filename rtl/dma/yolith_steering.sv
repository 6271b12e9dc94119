`default_nettype none

// Sends each of one client's bursts to external memory or to the local RAM, as its address says. It changes from one to
// the other only when all earlier bursts have finished, so the client's data and responses stay in order. A local
// address names a circular buffer and an offset that wraps within it, and is converted here to a plain word address.
// Throughput: a burst every 3 cycles.
module yolith_steering #(
    parameter int LOCAL = 1024  // the beats that the local RAM holds
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     in_valid,
    output logic                    in_ready,
    input  wire yolith_pkg::burst_t in_burst,
    output logic                    external_valid,
    input  wire                     external_ready,
    output logic                    local_valid,
    input  wire                     local_ready,
    output yolith_pkg::burst_t      burst,
    input  wire                     finished,  // either memory has finished one of the bursts
    output logic                    is_local   // the bursts in flight went to the local RAM
);
  localparam int OFFSET_BITS = yolith_isa::LOCAL_OFFSET_BITS, BITS = $clog2(2 * LOCAL);
  localparam int UNIT_BITS = $clog2(2 * LOCAL / yolith_isa::LOCAL_UNITS < 32 ? 32 : 2 * LOCAL / yolith_isa::LOCAL_UNITS);

  // The trailing ones of `buffer_id` give the circular buffer's size, and so which bits of the address come from the
  // offset. Its other bits give the buffer's start.
  logic [BITS-1:0] word;
  logic [8:0] buffer_id;
  logic wants_local, held_q, in_flight, offered, taken;

  assign {wants_local, buffer_id} = burst.address[27:OFFSET_BITS];
  genvar i;
  generate
    for (i = 0; i < BITS; i++) begin : g_bit
      if (i < UNIT_BITS) begin : g_within
        assign word[i] = burst.address[i];
      end else begin : g_across
        assign word[i] = &buffer_id[i-UNIT_BITS:0] ? burst.address[i] : buffer_id[i-UNIT_BITS+1];
      end
    end
  endgenerate

  assign offered = held_q && (!in_flight || wants_local == is_local);
  assign taken = (external_valid && external_ready) || (local_valid && local_ready);
  yolith_credits #(.WIDTH(5)) bursts (.clk, .rst, .give(taken), .take(finished), .available(in_flight));

  always_ff @(posedge clk) begin
    if (in_ready) {burst, held_q, in_ready} <= {in_burst, in_valid, !in_valid};
    if (offered) begin
      {is_local, local_valid, external_valid, held_q} <= {wants_local, wants_local, !wants_local, 1'b0};
      if (wants_local) burst.address <= 28'(word);
    end
    if (taken) {local_valid, external_valid, in_ready} <= 3'b001;
    if (rst) {is_local, local_valid, external_valid, held_q, in_ready} <= 5'b00001;
  end
endmodule

`default_nettype wire
