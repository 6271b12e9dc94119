`default_nettype none

// Packs a stream of words into the beats of given segments. A burst is offered only when all its beats are
// buffered, so that it never holds the shared port while waiting for data.
module yolith_word_writer #(
    parameter int DEPTH = 32,  // the beats that the buffer holds
    parameter int BURST = 32   // the words in the longest burst
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire                       segment_valid,
    output logic                      segment_ready,
    input  wire yolith_pkg::segment_t segment,
    input  wire                       word_valid,
    output logic                      word_ready,
    input  wire  [127:0]              word,
    output logic                      burst_valid,
    input  wire                       burst_ready,
    output yolith_pkg::burst_t        burst,
    output logic                      beat_valid,
    input  wire                       beat_ready,
    output yolith_pkg::beat_t         beat
);
  yolith_pkg::burst_t split, current;
  yolith_pkg::beat_t packed_beat;
  logic [127:0] lower_q;
  logic [4:0] index;
  logic split_valid, split_ready, current_valid, beats_ready, bursts_ready, take, last, upper, has_lower_q;

  assign word_ready = current_valid && beats_ready && bursts_ready;
  assign take = word_valid && word_ready;
  assign upper = current.address[0] ^ index[0];
  assign packed_beat = {upper, has_lower_q || !upper, word, has_lower_q ? lower_q : word};

  yolith_burst_splitter #(.BURST(BURST)) splitter (
      .clk, .rst, .segment_valid, .segment_ready, .segment,
      .burst_valid(split_valid), .burst_ready(split_ready), .burst(split)
  );
  yolith_skid #(.WIDTH($bits(burst))) ahead (  // so that no cycle is lost between bursts
      .clk, .rst, .in_valid(split_valid), .in_ready(split_ready), .in_data(split),
      .out_valid(current_valid), .out_ready(take && last), .out_data(current)
  );

  yolith_loop #(.WIDTH(5)) words (.clk, .rst, .step(take), .last_index(current.last_word), .index, .last);

  always_ff @(posedge clk) begin
    if (take) lower_q <= word;
    if (rst) has_lower_q <= 1'b0;
    else if (take) has_lower_q <= !upper && !last;
  end

  yolith_fifo #(.WIDTH($bits(beat)), .DEPTH(DEPTH)) beats (
      .clk, .rst, .in_valid(take && (upper || last)), .in_ready(beats_ready), .in_data(packed_beat),
      .out_valid(beat_valid), .out_ready(beat_ready), .out_data(beat)
  );

  yolith_fifo #(.WIDTH($bits(burst)), .DEPTH(32)) bursts (
      .clk, .rst, .in_valid(take && last), .in_ready(bursts_ready), .in_data(current),
      .out_valid(burst_valid), .out_ready(burst_ready), .out_data(burst)
  );
endmodule

`default_nettype wire
