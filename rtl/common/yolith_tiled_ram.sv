`default_nettype none

// A large RAM, built from tiles of at most eight block RAMs so that no net has to reach them all. Each tile has its own
// copy of the addresses, and its output goes straight to a register.
// Latency: TILED_RAM_LATENCY cycles. A read of the address that is being written returns either value.
module yolith_tiled_ram #(
    parameter int WIDTH = 128,
    parameter int DEPTH = 8192,  // a power of two
    parameter int URAM  = 0      // 1 makes each tile an UltraRAM, if DEPTH fills one
) (
    input  wire                      clk,
    input  wire                      write,
    input  wire  [$clog2(DEPTH)-1:0] write_address,
    input  wire  [        WIDTH-1:0] write_data,
    input  wire  [$clog2(DEPTH)-1:0] read_address,
    output logic [        WIDTH-1:0] read_data
);
  localparam int TILE_DEPTH = DEPTH < 4096 ? DEPTH : 4096;  // any deeper, and a block RAM would waste its parity bits
  localparam int TILE_WIDTH = 72 * (4096 / TILE_DEPTH);
  localparam int BITS = $clog2(TILE_DEPTH), ROWS = DEPTH / TILE_DEPTH;

  logic [WIDTH*ROWS-1:0] fetched;
  logic [WIDTH-1:0] write_data_q;
  always_ff @(posedge clk) write_data_q <= write_data;

  genvar low, row;
  generate
    for (low = 0; low < WIDTH; low += TILE_WIDTH) begin : g_column
      localparam int SPAN = WIDTH - low < TILE_WIDTH ? WIDTH - low : TILE_WIDTH;

      for (row = 0; row < ROWS; row++) begin : g_row
        logic [BITS-1:0] write_at, read_at;
        logic writes;
        yolith_copy #(.WIDTH(1 + 2 * BITS)) addresses (
            .clk, .in({write && 32'(write_address) >> BITS == row, write_address[BITS-1:0], read_address[BITS-1:0]}),
            .out({writes, write_at, read_at})
        );
        yolith_ram #(.WIDTH(SPAN), .DEPTH(TILE_DEPTH), .ULTRA(URAM != 0 && TILE_DEPTH == 4096)) ram (
            .clk, .write(writes), .write_address(write_at), .write_data(write_data_q[low+:SPAN]),
            .read_address(read_at), .read_data(fetched[WIDTH*row+low+:SPAN])
        );
      end

      if (ROWS == 1) begin : g_only
        always_ff @(posedge clk) read_data[low+:SPAN] <= fetched[low+:SPAN];
      end else begin : g_choose
        logic [$clog2(ROWS)-1:0] due, chosen;
        yolith_delay #(.WIDTH($clog2(ROWS)), .CYCLES(yolith_pkg::RAM_LATENCY)) row_delay (
            .clk, .rst(1'b0), .in(read_address[$clog2(DEPTH)-1:BITS]), .out(due)
        );
        yolith_copy #(.WIDTH($clog2(ROWS))) row_copy (.clk, .in(due), .out(chosen));
        always_ff @(posedge clk)
          for (int i = 0; i < ROWS; i++) if (32'(chosen) == i) read_data[low+:SPAN] <= fetched[WIDTH*i+low+:SPAN];
      end
    end
  endgenerate
endmodule

`default_nettype wire
