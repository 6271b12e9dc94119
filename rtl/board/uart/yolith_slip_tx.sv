`default_nettype none

// Sends words as one SLIP frame: END, the little-endian words up to the one marked `last`, their CRC-32, and END.
// A word must be held until `word_ready`, which comes with its last byte.
module yolith_slip_tx (
    input  wire         clk,
    input  wire         rst,
    input  wire         word_valid,
    output logic        word_ready,
    input  wire  [31:0] word,
    input  wire         last,
    output logic        byte_valid,
    input  wire         byte_ready,
    output logic [7:0]  byte_data
);
  localparam logic [1:0] OPEN = 2'd0, WORDS = 2'd1, CHECKSUM = 2'd2, CLOSE = 2'd3;

  logic [31:0] crc;
  logic [7:0] plain_q;
  logic [1:0] state_q, count_q, settled_q;
  logic escaped_q, framing, special_q, offer, advance;

  // The next byte takes a cycle to be chosen and one to be examined, which is far less than the line needs for it.
  assign framing = state_q == OPEN || state_q == CLOSE;
  assign offer = !byte_valid && settled_q[1];
  assign advance = offer && !framing && (!special_q || escaped_q);
  assign word_ready = advance && state_q == WORDS && count_q == 2'd3;

  yolith_crc32 checksum (.clk, .clear(state_q == OPEN), .valid(advance && state_q == WORDS), .data(plain_q), .crc);

  always_ff @(posedge clk) begin
    plain_q <= state_q == CHECKSUM ? crc[8*count_q+:8] : word[8*count_q+:8];
    special_q <= !framing && (plain_q == yolith_board_pkg::SLIP_END || plain_q == yolith_board_pkg::SLIP_ESCAPE);
    settled_q <= !offer && (word_valid || state_q == CHECKSUM || state_q == CLOSE) ? {settled_q[0], 1'b1} : '0;
    if (byte_ready) byte_valid <= 1'b0;
    if (offer) begin
      {byte_valid, escaped_q} <= {1'b1, special_q && !escaped_q};
      if (framing) byte_data <= yolith_board_pkg::SLIP_END;
      else if (!special_q) byte_data <= plain_q;
      else if (!escaped_q) byte_data <= yolith_board_pkg::SLIP_ESCAPE;
      else if (plain_q == yolith_board_pkg::SLIP_END) byte_data <= yolith_board_pkg::SLIP_ESCAPED_END;
      else byte_data <= yolith_board_pkg::SLIP_ESCAPED_ESCAPE;
    end
    if (advance) count_q <= count_q + 1'b1;
    if ((offer && framing) || (advance && count_q == 2'd3 && (state_q == CHECKSUM || last))) state_q <= state_q + 1'b1;
    if (rst) {state_q, count_q, settled_q, escaped_q, byte_valid} <= {OPEN, 6'd0};
  end
endmodule

`default_nettype wire
