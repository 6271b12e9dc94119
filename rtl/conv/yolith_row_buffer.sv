`default_nettype none

// The row buffer holds the input rows that an engine is working on, in one bank for each tap, and reads a window of
// them each cycle. Its addresses wrap, so new rows replace those that have been released.
// In the window layout, pixel (y, x) is in bank 3 * (y % 3) + x % 3, so one read gives any 3x3 window at any stride.
// `row_phase` and `column_phase` name the bank of the window's top left pixel, and the banks before it are read one
// line or one word further on. With both phases zero, tap n is simply bank n. Taps that are not in use read as the
// lowest value.
// Latency: yolith_pkg::ROW_BUFFER_LATENCY cycles.
module yolith_row_buffer #(
    parameter int TAPS  = 9,
    parameter int DEPTH = 256,
    parameter int URAM  = 0,
    localparam int SIDE = TAPS == 9 ? 3 : 1,
    localparam int BITS = $clog2(DEPTH)
) (
    input  wire                      clk,
    input  wire                      wide,
    input  wire  [TAPS-1:0]          write_banks,
    input  wire  [1:0]               write_halves,  // Focus makes a word from two rows of the picture
    input  wire  [BITS*SIDE-1:0]     write_addresses,  // an address for each column of banks
    input  wire  [128*SIDE-1:0]      write_data,
    input  wire  [$clog2(DEPTH)-1:0] read_address,
    input  wire  [$clog2(DEPTH)-1:0] line_words,    // the words from one line, of three rows, to the next
    input  wire  [1:0]               row_phase,
    input  wire  [1:0]               column_phase,
    input  wire  [TAPS-1:0]          taps,          // a bit for each tap that is in use
    output logic [128*TAPS-1:0]      window
);
  generate
    if (TAPS != SIDE * SIDE) begin : g_check
      $error("TAPS must be 1 or 9");
    end
  endgenerate

  logic [1:0] late_row_phase, late_column_phase;
  logic [TAPS-1:0] late_taps;
  yolith_delay #(.WIDTH(2), .CYCLES(yolith_pkg::ROW_BUFFER_LATENCY - 3)) row_delay (.clk, .rst(1'b0), .in(row_phase), .out(late_row_phase));
  yolith_delay #(.WIDTH(2 + TAPS), .CYCLES(yolith_pkg::ROW_BUFFER_LATENCY - 2)) column_delay (
      .clk, .rst(1'b0), .in({column_phase, taps}), .out({late_column_phase, late_taps})
  );

  genvar bank, half, tap;
  generate
    for (bank = 0; bank < TAPS; bank++) begin : g_bank
      logic [BITS-1:0] address_q;
      logic [127:0] word;
      always_ff @(posedge clk)
        address_q <= read_address + (2'(bank / SIDE) < row_phase ? line_words : '0) + BITS'(2'(bank % SIDE) < column_phase);

      for (half = 0; half < 2; half++) begin : g_half
        yolith_tiled_ram #(.WIDTH(64), .DEPTH(DEPTH), .URAM(URAM)) ram (
            .clk, .write(write_banks[bank] && write_halves[half]), .write_address(write_addresses[BITS*(bank%SIDE)+:BITS]),
            .write_data(write_data[128*(bank%SIDE)+64*half+:64]),
            .read_address(address_q), .read_data(word[64*half+:64])
        );
      end
    end

    for (tap = 0; tap < TAPS; tap++) begin : g_rotate_rows
      logic [127:0] word_q;
      logic [1:0] row_rotation;
      yolith_copy #(.WIDTH(2)) own (.clk, .in(late_row_phase), .out(row_rotation));
      always_ff @(posedge clk)
        word_q <= row_rotation[1] ? g_bank[(tap+2*SIDE)%TAPS].word : row_rotation[0] ? g_bank[(tap+SIDE)%TAPS].word : g_bank[tap].word;
    end

    for (tap = 0; tap < TAPS; tap++) begin : g_rotate_columns
      localparam int ROW = tap - tap % SIDE;
      logic [127:0] word_q;
      logic [1:0] column_rotation;
      logic in_use;
      yolith_copy #(.WIDTH(3)) own (.clk, .in({late_column_phase, late_taps[tap]}), .out({column_rotation, in_use}));
      always_ff @(posedge clk) begin
        if (!in_use) word_q <= {8{8'h80, !wide, 7'd0}};
        else if (column_rotation[1]) word_q <= g_rotate_rows[ROW+(tap+2)%SIDE].word_q;
        else if (column_rotation[0]) word_q <= g_rotate_rows[ROW+(tap+1)%SIDE].word_q;
        else word_q <= g_rotate_rows[tap].word_q;
      end
      assign window[128*tap+:128] = word_q;
    end
  endgenerate
endmodule

`default_nettype wire
