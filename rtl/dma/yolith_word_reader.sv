`default_nettype none

// Converts segments of memory into a stream of their words, fetching up to DEPTH beats ahead.
// Throughput: 1 word a cycle.
module yolith_word_reader #(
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
    input  wire                       beat_valid,
    input  wire yolith_pkg::beat_t    beat,
    output logic                      word_valid,
    input  wire                       word_ready,
    output logic [127:0]              word
);
  yolith_pkg::beat_t head;
  logic head_valid, head_ready, out_ready, lower_sent_q, upper;

  yolith_read_requester #(.DEPTH(DEPTH), .BURST(BURST)) requester (
      .clk, .rst, .segment_valid, .segment_ready, .segment, .burst_valid, .burst_ready, .burst,
      .freed(head_valid && head_ready)
  );

  yolith_fifo #(.WIDTH($bits(beat)), .DEPTH(DEPTH)) beats (
      .clk, .rst, .in_valid(beat_valid), .in_ready(), .in_data(beat),
      .out_valid(head_valid), .out_ready(head_ready), .out_data(head)
  );

  assign upper = lower_sent_q || !head.words[0];
  assign head_ready = out_ready && (upper || !head.words[1]);

  always_ff @(posedge clk) begin
    if (rst) lower_sent_q <= 1'b0;
    else if (head_valid && out_ready) lower_sent_q <= !head_ready;
  end

  yolith_skid #(.WIDTH(128)) words (
      .clk, .rst, .in_valid(head_valid), .in_ready(out_ready), .in_data(upper ? head.data[255:128] : head.data[127:0]),
      .out_valid(word_valid), .out_ready(word_ready), .out_data(word)
  );
endmodule

`default_nettype wire
