`default_nettype none

// Does a host's work for each whole camera frame: it starts the core on the frame, waits, and reads the head's five
// values. The camera fills one of two picture buffers while the core reads the other. If the core is busy, a whole
// frame waits until the next frame begins, and is then `skipped`. If both buffers have the same address, a frame that
// begins while the core is busy is skipped too.
// Of the core's settings it writes only BASE2; `yolith_standalone` states what the host must have done.
module yolith_frame_loop (
    input wire                              clk,
    input wire                              rst,
    input wire yolith_board_pkg::settings_t settings,
    input wire yolith_board_pkg::video_t    video,
    input wire                              irq,

    output logic [23:0] picture,  // where the next camera frame goes
    output logic        ignoring,  // this frame must not be written; valid from a cycle after its first pixel
    output logic        skipped,  // a pulse for each whole frame that is not run
    output logic        failed,  // a pulse: the core failed, or the bus refused an access

    output logic                             valid,  // the bus, as `yolith_bus` describes it
    output yolith_board_pkg::request_t       request,
    input  wire                              done,
    input  wire yolith_board_pkg::response_t response,

    output logic        result_valid,  // a pulse; `result` and `cycles` are then held until `finished`
    output logic [79:0] result,
    output logic [31:0] cycles,
    input  wire         finished  // the box decoder has used `result`
);
  localparam logic [3:0] IDLE = 4'd0, CLEAR = 4'd1, POINT = 4'd2, START = 4'd3, RUNNING = 4'd4, CAUSE = 4'd5;
  localparam logic [3:0] READ0 = 4'd6, READ1 = 4'd7, READ2 = 4'd8, COUNT = 4'd9, SCALING = 4'd10;
  localparam logic [31:0] DONE_ALONE = 32'd1 << yolith_isa::INTERRUPT_DONE;

  logic [31:0] result_address;
  logic [3:0] state_q;
  logic slot_q, waiting_q, opening, take, wrong;

  assign opening = video.valid && video.x == '0 && video.y == '0;
  assign take = state_q == IDLE && waiting_q && !opening;
  assign picture = slot_q ? settings.picture1 : settings.picture0;
  assign valid = state_q != IDLE && state_q != RUNNING && state_q != SCALING;
  assign wrong = done && (response.refused || (state_q == CAUSE && response.data != DONE_ALONE));
  assign result_address = yolith_board_pkg::MEMORY_WINDOW | 32'(settings.result);

  always_comb begin
    case (state_q)
      CLEAR: request = {1'b1, 32'(yolith_isa::REG_INTERRUPT), 32'hffff_ffff};
      POINT: request = {1'b1, 32'(yolith_isa::REG_BASE2), 32'(slot_q ? settings.picture0 : settings.picture1)};
      START: request = {1'b1, 32'(yolith_isa::REG_COMMAND), 32'd1 << yolith_isa::COMMAND_START};
      CAUSE: request = {1'b0, 32'(yolith_isa::REG_INTERRUPT), 32'd0};
      READ0: request = {1'b0, result_address, 32'd0};
      READ1: request = {1'b0, result_address | 32'd4, 32'd0};
      READ2: request = {1'b0, result_address | 32'd8, 32'd0};
      default: request = {1'b0, 32'(yolith_isa::REG_CYCLES), 32'd0};
    endcase
  end

  always_ff @(posedge clk) begin
    waiting_q <= settings.run && !failed && ((video.whole && !ignoring) || (waiting_q && !opening && !take));
    if (opening) ignoring <= state_q != IDLE && settings.picture0 == settings.picture1;
    skipped <= (waiting_q && opening) || (video.whole && ignoring);
    failed <= wrong;
    result_valid <= done && !wrong && state_q == COUNT;
    if (take) slot_q <= !slot_q;
    if (done && state_q == READ0) result[31:0] <= response.data;
    if (done && state_q == READ1) result[63:32] <= response.data;
    if (done && state_q == READ2) result[79:64] <= response.data[15:0];
    if (done && state_q == COUNT) cycles <= response.data;

    if (take || done || (state_q == RUNNING && irq)) state_q <= state_q + 1'b1;
    if (wrong || finished || (state_q == RUNNING && !settings.run)) state_q <= IDLE;
    if (wrong) waiting_q <= 1'b0;
    if (rst) {state_q, slot_q, waiting_q, skipped, failed, result_valid, cycles} <= '0;
  end
endmodule

`default_nettype wire
