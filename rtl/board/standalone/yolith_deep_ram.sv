`default_nettype none

// Block RAM of any depth, as one bank for each set bit of DEPTH, so that no block is wasted. Each lane has its own
// write enable. Read latency: 4 cycles. A read sees every write of an earlier cycle, and none of a later one.
module yolith_deep_ram #(
    parameter int LANES     = 1,  // parts of an entry, each with its own bit of `write`
    parameter int LANE_BITS = 16,
    parameter int DEPTH     = 3072
) (
    input  wire                        clk,
    input  wire  [LANES-1:0]           write,
    input  wire  [$clog2(DEPTH)-1:0]   write_address,
    input  wire  [LANES*LANE_BITS-1:0] write_data,
    input  wire  [$clog2(DEPTH)-1:0]   read_address,
    output logic [LANES*LANE_BITS-1:0] read_data
);
  localparam int BITS = $clog2(DEPTH), WIDTH = LANES * LANE_BITS;
  generate
    if (DEPTH % 2 != 0) begin : g_check
      $error("DEPTH must be even");
    end
  endgenerate

  // The blocks lie all over the die, so an address is driven by many copies of its register.
  (* max_fanout = 32 *) logic [BITS-1:0] write_address_q, read_address_q;
  logic [WIDTH-1:0] write_data_q;

  genvar b, lane;
  generate
    for (b = 0; b <= BITS; b++) begin : g_bank
      logic [WIDTH-1:0] found;  // the data read by this bank or a smaller one
      if (b == 0) begin : g_first
        assign found = '0;
      end else if ((DEPTH >> b) % 2 == 0) begin : g_absent
        assign found = g_bank[b-1].found;
      end else begin : g_present
        localparam logic [BITS-1:0] PREFIX = BITS'((DEPTH >> b) - 1);  // the larger banks lie below
        logic [WIDTH-1:0] data;
        logic [LANES-1:0] write_q;
        logic [2:0] chosen_q;

        always_ff @(posedge clk) begin
          write_q  <= write_address >> b == PREFIX ? write : '0;
          chosen_q <= {chosen_q[1:0], read_address >> b == PREFIX};
        end

        for (lane = 0; lane < LANES; lane++) begin : g_lane
          yolith_ram #(.WIDTH(LANE_BITS), .DEPTH(1 << b)) ram (
              .clk, .write(write_q[lane]), .write_address(write_address_q[b-1:0]),
              .write_data(write_data_q[LANE_BITS*lane+:LANE_BITS]),
              .read_address(read_address_q[b-1:0]), .read_data(data[LANE_BITS*lane+:LANE_BITS])
          );
        end
        assign found = chosen_q[2] ? data : g_bank[b-1].found;
      end
    end
  endgenerate

  always_ff @(posedge clk) begin
    write_address_q <= write_address;
    write_data_q <= write_data;
    read_address_q <= read_address;
    read_data <= g_bank[BITS].found;
  end
endmodule

`default_nettype wire
