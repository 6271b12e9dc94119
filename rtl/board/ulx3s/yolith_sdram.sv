`default_nettype none

// The controller for 32 MB of 16-bit SDRAM. It carries out accesses in order. A read's data comes with `rdata_valid`,
// and cannot be stalled. Assumes that no access comes before `ready`.
module yolith_sdram #(
    parameter int CLOCK_HZ    = 90_000_000,
    parameter int CAS_LATENCY = 2
) (
    input  wire  clk,
    input  wire  early_clk,
    input  wire  rst,
    output logic ready,

    input  wire         access_valid,
    output logic        access_ready,
    input  wire         access_write,
    input  wire  [23:0] access_address,  // in 16-bit words
    input  wire  [15:0] access_data,
    input  wire  [1:0]  access_strobes,
    output logic        rdata_valid,
    output logic [15:0] rdata,

    output logic        sdram_clk,
    output logic        sdram_cke,
    output logic        sdram_csn,
    output logic        sdram_rasn,
    output logic        sdram_casn,
    output logic        sdram_wen,
    output logic [1:0]  sdram_ba,
    output logic [12:0] sdram_a,
    output logic [1:0]  sdram_dqm,
    inout  wire  [15:0] sdram_d
);
  logic [15:0] write_data;
  logic [12:0] address;
  logic [2:0] command_n;
  logic [1:0] bank, write_mask;
  logic read, write;

  yolith_sdram_commands #(.CLOCK_HZ(CLOCK_HZ), .CAS_LATENCY(CAS_LATENCY)) commands (
      .rst(!ready), .in_valid(access_valid), .in_ready(access_ready), .in_write(access_write),
      .in_address(access_address), .in_data(access_data), .in_strobes(access_strobes), .*
  );
  yolith_sdram_pins #(.CLOCK_HZ(CLOCK_HZ), .CAS_LATENCY(CAS_LATENCY)) pins (.read_data(rdata), .*);
  yolith_delay #(.CYCLES(CAS_LATENCY + 2)) read_delay (.clk, .rst(!ready), .in(read), .out(rdata_valid));

`ifdef YOLITH_ASSERTIONS
  yolith_assert no_access_before_ready (.clk, .rst, .holds(ready || !access_valid));
`endif
endmodule

`default_nettype wire
