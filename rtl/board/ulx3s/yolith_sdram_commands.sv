`default_nettype none

// Converts accesses into an SDRAM's commands, in order, with one row open at a time, and refreshes the chip. Each wait
// is the longest that any of the chips fitted to a ULX3S needs; docs/board-ulx3s.md lists them. All outputs but
// `in_ready` are registers.
// Throughput: an access a cycle within a row.
// When `rst` ends, the chip must have been initialised, with no row open. No assertion here can see that, so the model
// of the chip in tests/ulx3s checks it.
module yolith_sdram_commands #(
    parameter int CLOCK_HZ    = 90_000_000,
    parameter int CAS_LATENCY = 2
) (
    input wire clk,
    input wire rst,

    input  wire         in_valid,
    output logic        in_ready,
    input  wire         in_write,
    input  wire  [23:0] in_address,  // in 16-bit words: row, bank, column
    input  wire  [15:0] in_data,
    input  wire  [1:0]  in_strobes,

    output logic [2:0]  command_n,  // RAS, CAS and WE
    output logic [1:0]  bank,
    output logic [12:0] address,
    output logic        read,
    output logic        write,
    output logic [15:0] write_data,
    output logic [1:0]  write_mask
);
  // A wait has a bit for each idle cycle, and is shifted down. No wait is under two cycles.
  localparam int LONGEST = 10;
  function automatic logic [LONGEST-1:0] wait_for(input int ns);
    wait_for = LONGEST'((1 << (CLOCK_HZ / 1000 * ns - 1) / 1_000_000) - 1 | 1);
  endfunction

  localparam logic [LONGEST-1:0] RP = wait_for(21), RCD = wait_for(21), WR = wait_for(20), RAS = wait_for(44), RFC = wait_for(70);
  localparam logic [2:0] REFRESH = 3'b001, PRECHARGE = 3'b010, ACTIVATE = 3'b011, WRITE = 3'b100, READ = 3'b101, NOP = 3'b111;
  localparam int INTERVAL = CLOCK_HZ / 128_000;  // 8,192 refreshes in 64 ms
  generate
    if (CLOCK_HZ > 140_000_000) begin : g_check
      $error("CLOCK_HZ must be at most 140 MHz, or a wait outgrows its register");
    end
  endgenerate

  logic [LONGEST-1:0] rest_q, stay_q;  // the waits before any command, and before a PRECHARGE
  logic [CAS_LATENCY:0] turnaround_q;  // the wait before a WRITE, while the chip still drives the data bus
  logic [$clog2(INTERVAL)-1:0] timer_q;
  logic [23:0] address_q;
  logic [15:0] data_q;
  logic [1:0] strobes_q;
  logic held_q, write_q, new_row_q, open_q, refresh_q, leaving, access;

  assign leaving = refresh_q || new_row_q;
  assign access = held_q && open_q && !leaving && !rest_q[0] && !(write_q && turnaround_q[0]);
  assign in_ready = !held_q || access;

  always_ff @(posedge clk) begin
    {rest_q, stay_q, turnaround_q} <= {rest_q >> 1, stay_q >> 1, turnaround_q >> 1};
    {command_n, read, write} <= {NOP, access && !write_q, access && write_q};
    {bank, write_data, write_mask} <= {address_q[10:9], data_q, ~strobes_q};
    address <= open_q ? {2'b00, leaving, 1'b0, address_q[8:0]} : address_q[23:11];  // bit 10 precharges every bank

    if (access) begin
      command_n <= write_q ? WRITE : READ;
      if (write_q) stay_q <= stay_q >> 1 | WR;
      else turnaround_q <= '1;
    end
    if (!rest_q[0]) begin
      if (open_q) begin
        if (leaving && !stay_q[0]) {command_n, open_q, rest_q} <= {PRECHARGE, 1'b0, RP};
      end else if (refresh_q) begin
        {command_n, refresh_q, rest_q} <= {REFRESH, 1'b0, RFC};
      end else if (held_q) begin
        {command_n, open_q, new_row_q, rest_q, stay_q} <= {ACTIVATE, 2'b10, RCD, RAS};
      end
    end

    if (in_ready) held_q <= in_valid;
    if (in_ready && in_valid) begin
      {write_q, address_q, data_q, strobes_q} <= {in_write, in_address, in_data, in_strobes};
      new_row_q <= in_address[23:9] != address_q[23:9];
    end

    timer_q <= timer_q + 1'b1;
    if (32'(timer_q) == INTERVAL - 1) {timer_q, refresh_q} <= {$clog2(INTERVAL)'(0), 1'b1};
    if (rst) {held_q, open_q, refresh_q, rest_q, turnaround_q, timer_q} <= '0;
  end
endmodule

`default_nettype wire
