`default_nettype none

// Slides the window over a pass's pixels, one each cycle, and goes on to the next pass without a gap.
// When a band ends, `released` moves on, so that the writer may reuse that part of the row buffer.
module yolith_pixel_walker #(
    parameter int DEPTH = 256  // the words in each bank of the row buffer
) (
    input  wire                      clk,
    input  wire                      rst,
    input  wire                      pass_valid,
    output logic                     pass_ready,
    input  wire yolith_pkg::pass_t   pass,
    output logic                     valid,
    output logic                     first_pixel,
    output logic                     last_pixel,
    output yolith_pkg::pass_t        current,       // the pass that this pixel belongs to
    output logic [$clog2(DEPTH)-1:0] address,
    output logic [1:0]               row_phase,     // with `column_phase`, the bank of the window's first pixel
    output logic [1:0]               column_phase,
    output logic [$clog2(DEPTH)+1:0] released       // the row buffer is free up to here
);
  localparam int BITS = $clog2(DEPTH);
  logic [BITS-1:0] line_q, next_line;
  logic [8:0] columns_left_q, rows_left_q;
  logic last_column_q, last_row_q, row_wraps, column_wraps;

  // (phase + stride) % 3
  function automatic logic [1:0] next_phase(input logic [1:0] phase, input logic stride2);
    next_phase = stride2 ? {phase == 2'd0, phase[1]} : {phase[0], phase == 2'd0};
  endfunction

  assign last_pixel = last_column_q && last_row_q;
  assign pass_ready = !valid || last_pixel;
  assign row_wraps = !current.window || row_phase[1] || (row_phase[0] && current.stride2);
  assign column_wraps = !current.window || column_phase[1] || (column_phase[0] && current.stride2);
  assign next_line = line_q + BITS'(current.row_words);

  always_ff @(posedge clk) begin
    first_pixel <= pass_valid && pass_ready;
    if (valid && last_pixel && current.ends_band) released <= (BITS + 2)'(current.release_to);
    if (pass_ready) begin
      valid <= pass_valid;
      current <= pass;
      {address, line_q} <= {2{BITS'(pass.address)}};
      {row_phase, column_phase} <= {pass.row_phase, 2'd0};
      {rows_left_q, last_row_q} <= {pass.last_row, pass.last_row == '0};
      {columns_left_q, last_column_q} <= {pass.last_column, pass.last_column == '0};
    end else if (last_column_q) begin
      {address, line_q} <= {2{row_wraps ? next_line : line_q}};
      {row_phase, column_phase} <= {current.window ? next_phase(row_phase, current.stride2) : 2'd0, 2'd0};
      {rows_left_q, last_row_q} <= {rows_left_q - 1'b1, rows_left_q == 9'd1};
      {columns_left_q, last_column_q} <= {current.last_column, current.last_column == '0};
    end else begin
      if (column_wraps) address <= address + (current.stride2 && !current.window ? BITS'(2) : BITS'(1));
      if (current.window) column_phase <= next_phase(column_phase, current.stride2);
      {columns_left_q, last_column_q} <= {columns_left_q - 1'b1, columns_left_q == 9'd1};
    end
    if (rst) {valid, first_pixel, released} <= '0;
  end
endmodule

`default_nettype wire
