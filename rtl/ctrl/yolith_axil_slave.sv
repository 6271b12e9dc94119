`default_nettype none

// Converts AXI-Lite into single reads and writes, and handles one of each at a time.
// `write` is high for one cycle, in which `write_ok` says whether the write is accepted. `read_data` and `read_ok` are
// sampled READ_LATENCY cycles after `read_address` changes. A write that is partial or unaligned is answered with
// SLVERR and not passed on.
module yolith_axil_slave #(
    parameter int READ_LATENCY = 4
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [19:0] s_axil_awaddr,
    input  wire         s_axil_awvalid,
    output logic        s_axil_awready,
    input  wire  [31:0] s_axil_wdata,
    input  wire  [3:0]  s_axil_wstrb,
    input  wire         s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [1:0]  s_axil_bresp,
    output logic        s_axil_bvalid,
    input  wire         s_axil_bready,
    input  wire  [19:0] s_axil_araddr,
    input  wire         s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [1:0]  s_axil_rresp,
    output logic        s_axil_rvalid,
    input  wire         s_axil_rready,

    output logic        write,
    output logic [19:0] write_address,
    output logic [31:0] write_data,
    input  wire         write_ok,
    output logic [19:0] read_address,
    input  wire  [31:0] read_data,
    input  wire         read_ok
);
  localparam logic [1:0] OKAY = 2'b00, SLVERR = 2'b10;
  logic whole_q, answering_q, arrived, read_due;

  assign arrived = !s_axil_awready && !s_axil_wready && !answering_q && !s_axil_bvalid;

  always_ff @(posedge clk) begin
    if (s_axil_awready) {write_address, s_axil_awready} <= {s_axil_awaddr, !s_axil_awvalid};
    if (s_axil_wready) {write_data, whole_q, s_axil_wready} <= {s_axil_wdata, s_axil_wstrb == '1, !s_axil_wvalid};
    answering_q <= arrived;
    write <= arrived && whole_q && write_address[1:0] == '0;
    if (answering_q) {s_axil_bvalid, s_axil_bresp} <= {1'b1, write && write_ok ? OKAY : SLVERR};
    if (s_axil_bvalid && s_axil_bready) {s_axil_bvalid, s_axil_awready, s_axil_wready} <= 3'b011;

    if (s_axil_arready) {read_address, s_axil_arready} <= {s_axil_araddr, !s_axil_arvalid};
    if (read_due) {s_axil_rvalid, s_axil_rresp, s_axil_rdata} <= {1'b1, read_ok ? {OKAY, read_data} : {SLVERR, 32'd0}};
    if (s_axil_rvalid && s_axil_rready) {s_axil_rvalid, s_axil_arready} <= 2'b01;

    if (rst) begin
      {s_axil_awready, s_axil_wready, s_axil_arready} <= '1;
      {s_axil_bvalid, s_axil_bresp, s_axil_rvalid, s_axil_rresp, s_axil_rdata, answering_q, write} <= '0;
    end
  end

  yolith_delay #(.WIDTH(1), .CYCLES(READ_LATENCY + 1)) read_delay (
      .clk, .rst, .in(s_axil_arvalid && s_axil_arready), .out(read_due)
  );
endmodule

`default_nettype wire
