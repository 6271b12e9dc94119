`default_nettype none

// Finds the maximum of each channel over a window's taps, and over the passes of a larger kernel.
// `valid`, `first` and `pixel` come LEAD cycles after their window, and SUMS_LAG + 1 cycles before their result.
// Assumes that the same pixel comes again no sooner than REVISIT cycles later.
module yolith_max_pool #(
    parameter int TAPS = 9,
    parameter int BAND = 64,
    parameter int LEAD = 2
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     wide,
    input  wire  [128*TAPS-1:0]     window,
    input  wire                     valid,
    input  wire                     first,  // this is the first pass of the kernel
    input  wire  [$clog2(BAND)-1:0] pixel,
    output logic [127:0]            maximum
);
  localparam int LEVELS = $clog2(TAPS);
  localparam int LAG = yolith_pkg::SUMS_LAG;

  genvar level, i;
  generate
    for (level = 0; level <= LEVELS; level++) begin : g_level
      for (i = 0; i << level < TAPS; i++) begin : g_node
        logic [127:0] value;
        if (level == 0) begin : g_leaf
          assign value = window[128*i+:128];
        end else if ((2 * i + 1) << (level - 1) < TAPS) begin : g_pair
          logic [127:0] larger;
          yolith_larger compare (.wide, .a(g_level[level-1].g_node[2*i].value), .b(g_level[level-1].g_node[2*i+1].value), .larger);
          always_ff @(posedge clk) value <= larger;
        end else begin : g_single
          // Without these attributes, a run of such registers would become a shift register, whose output is slow.
          (* shreg_extract = "no" *) logic [127:0] kept_q;
          (* keep *) always_ff @(posedge clk) kept_q <= g_level[level-1].g_node[2*i].value;
          assign value = kept_q;
        end
      end
    end
  endgenerate

  logic [$clog2(BAND)-1:0] write_address;
  logic [127:0] fetched, so_far, latest, running;
  logic write, starts;

  yolith_delay #(.WIDTH(128), .CYCLES(LEAD + LAG - LEVELS)) tree_delay (
      .clk, .rst(1'b0), .in(g_level[LEVELS].g_node[0].value), .out(latest)
  );
  yolith_delay #(.WIDTH(1), .CYCLES(LAG)) first_delay (.clk, .rst(1'b0), .in(first), .out(starts));
  yolith_delay #(.WIDTH(1), .CYCLES(LAG + 1)) write_delay (.clk, .rst, .in(valid), .out(write));
  yolith_delay #(.WIDTH($clog2(BAND)), .CYCLES(LAG + 1)) address_delay (.clk, .rst(1'b0), .in(pixel), .out(write_address));
  yolith_ram #(.WIDTH(128), .DEPTH(BAND)) partial (
      .clk, .write, .write_address, .write_data(maximum), .read_address(pixel), .read_data(fetched)
  );
  always_ff @(posedge clk) so_far <= fetched;
  yolith_larger compare (.wide, .a(so_far), .b(latest), .larger(running));

  always_ff @(posedge clk) maximum <= starts ? latest : running;

`ifdef YOLITH_ASSERTIONS
  logic [yolith_pkg::REVISIT-2:0] recent_passes;
  always @(posedge clk) recent_passes <= rst ? '0 : {recent_passes[yolith_pkg::REVISIT-3:0], valid && pixel == '0};
  yolith_assert a_maximum_is_written_before_it_is_read (.clk, .rst, .holds(!valid || pixel != '0 || recent_passes == '0));
`endif
endmodule

`default_nettype wire
