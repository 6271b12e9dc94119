// Asserts AXI's rules on one address channel. Assumes that its clients offer only bursts that lie within one aligned
// block of AXI_BITS / 8 words, and hold them until they are taken. While `flush` is high they may do anything.
module address_rules #(
    parameter int CLIENTS  = 1,
    parameter int AXI_BITS = 256
) (
    input wire                  clk,
    input wire                  rst,
    input wire                  live,
    input wire                  flush,
    input wire [CLIENTS-1:0]    burst_valid,
    input wire [CLIENTS-1:0]    burst_ready,
    input wire [34*CLIENTS-1:0] bursts,
    input wire                  valid,
    input wire                  ready,
    input wire [31:0]           address,
    input wire [7:0]            length,

    // From inside its yolith_axi_address
    input wire                     granted,
    input wire                     held,
    input wire                     addressed,
    input wire yolith_pkg::burst_t issued_burst,
    input wire [3:0]               issued_last_beat
);
  localparam int BYTES = AXI_BITS / 8;

  function automatic logic within_a_block(input yolith_pkg::burst_t burst);
    return 6'(burst.address % BYTES) + 6'(burst.last_word) < 6'(BYTES);
  endfunction

  for (genvar i = 0; i < CLIENTS; i++) begin : g_client
    always_comb assume (flush || !burst_valid[i] || within_a_block(bursts[34*i+:34]));
    stalled_stream #(.WIDTH(34), .ASSUMED(1'b1)) request (
        .clk, .rst, .excused(flush), .valid(burst_valid[i]), .ready(burst_ready[i]), .data(bursts[34*i+:34])
    );
  end

  stalled_stream #(.WIDTH(40)) channel (.clk, .rst, .excused(1'b0), .valid, .ready, .data({address, length}));
  wire [15:0] end_in_page = 16'(address[11:0]) + 16'(BYTES) * (16'(length) + 1'b1);

  always_comb
    if (live) begin
      at_most_16_beats : assert (!valid || length < 8'd16);
      no_4kb_crossing : assert (!valid || end_in_page <= 16'd4096);
      aligned : assert (!valid || address[4:0] == '0);
      one_client_at_a_time : assert ((burst_ready & (burst_ready - 1'b1)) == '0);

      // These invariants make the properties above provable by induction.
      one_stage_at_a_time : assert (2'(granted) + 2'(held) + 2'(addressed) <= 2'd1);
      taken_is_legal : assert (!(held || addressed) || within_a_block(issued_burst));
      beats_agree : assert (!addressed || 6'(issued_last_beat) == (6'(issued_burst.last_word) + 6'(issued_burst.address[0])) >> 1);

      longest_burst_ends_a_page : cover (valid && ready && length == 8'd15 && end_in_page == 16'd4096);
      stalled_in_a_flush : cover (valid && !ready && flush);
    end
endmodule
