// yolith_burst_splitter, inside the yolith_read_requester that gates it, gives what port_proof assumes of a client:
// bursts that stay until taken and lie within one aligned block. They also cover their segment exactly, in order.
// Assumes that the buffer frees no more beats than were asked for.
module requester_proof #(
    parameter int BURST = 32
) (
    input wire                       clk,
    input wire                       rst,
    input wire                       segment_valid,
    input wire yolith_pkg::segment_t segment,
    input wire                       burst_ready,
    input wire                       freed
);
  localparam int DEPTH = 32;
  yolith_pkg::burst_t burst;
  logic segment_ready, burst_valid;

  yolith_read_requester #(.DEPTH(DEPTH), .BURST(BURST)) dut (.*);
  stalled_stream #(.WIDTH(34)) out (.clk, .rst(rst || !live_q), .excused(1'b0), .valid(burst_valid), .ready(burst_ready), .data(burst));

  logic [27:0] next_q;
  logic [22:0] left_q;
  logic [6:0] owed_q;  // beats asked for and not yet freed
  logic retires_q, live_q = 1'b0;
  wire [22:0] words = 23'(burst.last_word) + 1'b1;
  wire [6:0] end_in_block = 7'(burst.address % BURST) + 7'(words);
  wire [6:0] beats = (7'(burst.address[0]) + 7'(words) + 1'b1) >> 1;
  wire taken = burst_valid && burst_ready;

  always_ff @(posedge clk) begin
    live_q <= 1'b1;
    if (segment_valid && segment_ready) {next_q, left_q, retires_q} <= {segment.address, 23'(segment.last_word) + 23'd1, segment.retires};
    if (taken) {next_q, left_q} <= {next_q + 28'(words), left_q - words};
    owed_q <= owed_q + (taken ? beats : '0) - 7'(freed);
    if (rst) {left_q, owed_q} <= '0;
  end

  always_comb begin
    assume (live_q || rst);
    assume (!freed || owed_q != '0);
    if (live_q) begin
      if (dut.split_valid) begin
        within_a_block : assert (end_in_block <= 7'(BURST));
        covers_its_segment : assert (burst.address == next_q && words <= left_q && (words == left_q || end_in_block == 7'(BURST)));
        only_the_last_retires : assert (burst.retires == (retires_q && words == left_q));
      end
      ready_when_finished : assert (segment_ready == (left_q == '0));
      never_asks_beyond_its_room : assert (owed_q <= 7'(DEPTH));

      // These invariants make the properties above provable by induction.
      offer_agrees : assert (!dut.split_valid || (!segment_ready && dut.splitter.fits_q == (words == left_q) && dut.asked_q == '0));
      rest_agrees : assert (segment_ready || (dut.splitter.address_q == next_q && 23'(dut.splitter.last_word_q) + 1'b1 == left_q && dut.splitter.retires_q == retires_q));
      room_agrees : assert (8'(dut.room_q) + 8'(dut.freed_q) + 8'(owed_q) == 8'(DEPTH) + 8'(dut.asked_q) && 32'(dut.room_q) <= DEPTH);

      longest_burst : cover (taken && words == 23'(BURST));
      cut_short_at_a_boundary : cover (taken && words == 23'd1 && left_q != 23'd1);
      waits_for_room : cover (dut.split_valid && !burst_valid);
    end
  end
endmodule
