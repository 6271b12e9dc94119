`default_nettype none

// A FIFO between unrelated clocks, in LUT RAM. Only Gray-coded pointers cross, and an entry is read at least two cycles
// after it was written. The pointers reset asynchronously, since either clock may be stopped. The reader cannot stall:
// each entry comes out for one cycle, as soon as it can.
// An entry may come up to SLACK cycles after the `in_room` that allowed it. Assumes that no entry finds the FIFO full.
module yolith_async_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 32,
    parameter int SLACK = 0  // cycles for which the writer may go on after `in_room` falls
) (
    input  wire              async_rst,  // empties it; needs neither clock
    input  wire              in_clk,
    input  wire              in_valid,
    output logic             in_room,
    input  wire  [WIDTH-1:0] in_data,
    input  wire              out_clk,
    output logic             out_valid,
    output logic [WIDTH-1:0] out_data
);
  localparam int BITS = $clog2(DEPTH);
  generate
    if (DEPTH != 1 << BITS) begin : g_check_depth
      $error("DEPTH must be a power of two");
    end
    if (SLACK + 1 >= DEPTH) begin : g_check_slack
      $error("DEPTH must be above SLACK + 1");
    end
  endgenerate

  (* ram_style = "distributed" *) logic [WIDTH-1:0] memory[DEPTH];
  logic [BITS:0] write_q, write_d, write_gray_q, seen_write_gray, read_q, read_d, read_gray_q, seen_read_gray;
  logic [BITS:0] seen_read_q, level;
  logic in_rst, out_rst, push, pop;

  yolith_reset_synchronizer in_reset (.clk(in_clk), .async_rst, .rst(in_rst));
  yolith_reset_synchronizer out_reset (.clk(out_clk), .async_rst, .rst(out_rst));

  genvar index;
  generate
    for (index = 0; index <= BITS; index++) begin : g_bit
      yolith_synchronizer read_pointer (.clk(in_clk), .in(read_gray_q[index]), .out(seen_read_gray[index]));
      yolith_synchronizer write_pointer (.clk(out_clk), .in(write_gray_q[index]), .out(seen_write_gray[index]));
    end
  endgenerate

  assign level = write_q - seen_read_q;
  assign push = in_valid && !level[BITS];
  assign write_d = write_q + (BITS + 1)'(push);

  always_ff @(posedge in_clk) begin
    if (push) memory[write_q[BITS-1:0]] <= in_data;
    for (int i = 0; i <= BITS; i++) seen_read_q[i] <= ^(seen_read_gray >> i);
  end

  always_ff @(posedge in_clk or posedge in_rst) begin
    if (in_rst) {write_q, write_gray_q, in_room} <= '0;
    else {write_q, write_gray_q, in_room} <= {write_d, write_d ^ (write_d >> 1), level < (BITS + 1)'(DEPTH - SLACK - 1)};
  end

  assign pop = read_gray_q != seen_write_gray;
  assign read_d = read_q + (BITS + 1)'(pop);

  always_ff @(posedge out_clk) if (pop) out_data <= memory[read_q[BITS-1:0]];

  always_ff @(posedge out_clk or posedge out_rst) begin
    if (out_rst) {read_q, read_gray_q, out_valid} <= '0;
    else {read_q, read_gray_q, out_valid} <= {read_d, read_d ^ (read_d >> 1), pop};
  end

`ifdef YOLITH_ASSERTIONS
  always @(posedge in_clk) if (!in_rst) assert (!(in_valid && level[BITS])) else $fatal(1, "%m: the FIFO overflowed");
`endif
endmodule

`default_nettype wire
