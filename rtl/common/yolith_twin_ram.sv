`default_nettype none

// A block RAM that two readers share, each through one of its two ports. A write takes both ports, and stores an even
// entry and the odd one after it. What is read in the cycle of a write means nothing.
// Latency: yolith_pkg::RAM_LATENCY cycles.
module yolith_twin_ram #(
    parameter int WIDTH = 36,
    parameter int DEPTH = 1024,
    localparam int BITS = $clog2(DEPTH)
) (
    input  wire                clk,
    input  wire                write,
    input  wire  [BITS-2:0]    write_address,  // counts pairs of entries
    input  wire  [2*WIDTH-1:0] write_data,
    input  wire  [2*BITS-1:0]  read_addresses,
    output logic [2*WIDTH-1:0] read_data
);
  (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] memory[DEPTH];

  genvar side;
  generate
    for (side = 0; side < 2; side++) begin : g_port
      logic [WIDTH-1:0] read_q, data_q;
      logic [BITS-1:0] address;
      assign address = write ? {write_address, 1'(side)} : read_addresses[BITS*side+:BITS];

      // Vivado infers two ports only from two processes, and `always_ff` allows a variable only one.
      always @(posedge clk) begin
        if (write) memory[address] <= write_data[WIDTH*side+:WIDTH];
        else read_q <= memory[address];
      end
      always_ff @(posedge clk) data_q <= read_q;
      assign read_data[WIDTH*side+:WIDTH] = data_q;
    end
  endgenerate
endmodule

`default_nettype wire
