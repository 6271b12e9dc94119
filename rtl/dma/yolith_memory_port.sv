`default_nettype none

// Connects the engines to external memory through the AXI port, and to the local RAM, if LOCAL is not zero.
module yolith_memory_port #(
    parameter int ENGINES  = 2,
    parameter int AXI_BITS = 256,
    parameter int LOCAL    = 0,
    parameter int URAM     = 0,
    parameter bit BATCHED  = 1'b0,  // see yolith_axi_port
    localparam int READERS = yolith_pkg::READERS * ENGINES,
    localparam int BURST   = yolith_pkg::BURST_BITS,
    localparam int BEAT    = yolith_pkg::BEAT_BITS
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         flush,
    input  wire  [79:0] bases,
    output logic        idle,
    output logic [1:0]  read_response,
    output logic [1:0]  write_response,

    input  wire  [READERS-1:0]       read_valid,
    output logic [READERS-1:0]       read_ready,
    input  wire  [BURST*READERS-1:0] read_bursts,
    output logic [READERS-1:0]       read_beat_valid,
    output logic [BEAT*READERS-1:0]  read_beats,
    input  wire  [ENGINES-1:0]       write_valid,
    output logic [ENGINES-1:0]       write_ready,
    input  wire  [BURST*ENGINES-1:0] write_bursts,
    input  wire  [ENGINES-1:0]       write_beat_valid,
    output logic [ENGINES-1:0]       write_beat_ready,
    input  wire  [BEAT*ENGINES-1:0]  write_beats,
    output logic [ENGINES-1:0]       written,

    output logic [31:0]           m_axi_awaddr,
    output logic [7:0]            m_axi_awlen,
    output logic                  m_axi_awvalid,
    input  wire                   m_axi_awready,
    output logic [AXI_BITS-1:0]   m_axi_wdata,
    output logic [AXI_BITS/8-1:0] m_axi_wstrb,
    output logic                  m_axi_wlast,
    output logic                  m_axi_wvalid,
    input  wire                   m_axi_wready,
    input  wire  [1:0]            m_axi_bresp,
    input  wire                   m_axi_bvalid,
    output logic                  m_axi_bready,
    output logic [31:0]           m_axi_araddr,
    output logic [7:0]            m_axi_arlen,
    output logic                  m_axi_arvalid,
    input  wire                   m_axi_arready,
    input  wire  [AXI_BITS-1:0]   m_axi_rdata,
    input  wire  [1:0]            m_axi_rresp,
    input  wire                   m_axi_rlast,
    input  wire                   m_axi_rvalid,
    output logic                  m_axi_rready
);
  localparam int CLIENTS = READERS + ENGINES;  // the readers, then the writers

  yolith_pkg::beat_t external_beat;
  logic [BURST*CLIENTS-1:0] bursts;
  logic [CLIENTS-1:0] external_valid, external_ready, external_finished;
  logic [READERS-1:0] external_beat_valid;
  logic [ENGINES-1:0] external_beat_ready, external_written;
  logic external_idle;

  yolith_axi_port #(.ENGINES(ENGINES), .AXI_BITS(AXI_BITS), .BATCHED(BATCHED)) pins (
      .idle(external_idle), .read_valid(external_valid[0+:READERS]), .read_ready(external_ready[0+:READERS]),
      .read_bursts(bursts[0+:BURST*READERS]), .read_beat_valid(external_beat_valid), .read_beat(external_beat),
      .read_finished(external_finished[0+:READERS]), .write_valid(external_valid[READERS+:ENGINES]),
      .write_ready(external_ready[READERS+:ENGINES]), .write_bursts(bursts[BURST*READERS+:BURST*ENGINES]),
      .write_beat_ready(external_beat_ready), .write_finished(external_finished[READERS+:ENGINES]), .written(external_written), .*
  );

  genvar i;
  generate
    if (LOCAL == 0) begin : g_external_only
      assign {external_valid, bursts} = {write_valid, read_valid, write_bursts, read_bursts};
      assign {write_ready, read_ready} = external_ready;
      assign {read_beat_valid, read_beats} = {external_beat_valid, {READERS{external_beat}}};
      assign {write_beat_ready, written, idle} = {external_beat_ready, external_written, external_idle};
    end else begin : g_both
      yolith_pkg::beat_t local_beat;
      logic [BURST*CLIENTS-1:0] asked_bursts;
      logic [CLIENTS-1:0] asked, taken, is_local, local_valid, local_ready, local_finished;
      logic [READERS-1:0] local_beat_valid;
      logic [ENGINES-1:0] local_beat_ready, local_written;
      logic local_idle;

      assign {asked, asked_bursts} = {write_valid, read_valid, write_bursts, read_bursts};
      assign {write_ready, read_ready} = taken;

      for (i = 0; i < CLIENTS; i++) begin : g_client
        if (i < READERS && i % yolith_pkg::READERS == yolith_pkg::READ_WEIGHTS) begin : g_weights  // always external
          assign {external_valid[i], taken[i], local_valid[i], is_local[i]} = {asked[i], external_ready[i], 2'b00};
          assign bursts[BURST*i+:BURST] = asked_bursts[BURST*i+:BURST];
        end else begin : g_maps
          yolith_steering #(.LOCAL(LOCAL)) steering (
              .clk, .rst(rst || flush), .in_valid(asked[i]), .in_ready(taken[i]), .in_burst(asked_bursts[BURST*i+:BURST]),
              .external_valid(external_valid[i]), .external_ready(external_ready[i]),
              .local_valid(local_valid[i]), .local_ready(local_ready[i]),
              .burst(bursts[BURST*i+:BURST]), .finished(external_finished[i] || local_finished[i]), .is_local(is_local[i])
          );
        end
        if (i < READERS) begin : g_reader
          assign read_beats[BEAT*i+:BEAT] = is_local[i] ? local_beat : external_beat;
        end
      end

      yolith_local_memory #(.ENGINES(ENGINES), .DEPTH(LOCAL), .URAM(URAM)) local_memory (
          .idle(local_idle), .read_valid(local_valid[0+:READERS]), .read_ready(local_ready[0+:READERS]),
          .read_bursts(bursts[0+:BURST*READERS]), .read_beat_valid(local_beat_valid), .read_beat(local_beat),
          .read_finished(local_finished[0+:READERS]), .write_valid(local_valid[READERS+:ENGINES]),
          .write_ready(local_ready[READERS+:ENGINES]), .write_bursts(bursts[BURST*READERS+:BURST*ENGINES]),
          .write_beat_ready(local_beat_ready), .write_finished(local_finished[READERS+:ENGINES]), .written(local_written), .*
      );

      assign read_beat_valid = external_beat_valid | local_beat_valid;
      assign write_beat_ready = external_beat_ready | local_beat_ready;
      assign written = external_written | local_written;
      assign idle = external_idle && local_idle;
    end
  endgenerate
endmodule

`default_nettype wire
