`default_nettype none

// The board's registers, as docs/standalone.md lists them: up to sixteen read-only words, then sixteen settings.
// Latency: 1 cycle. Setting RUN clears the counts and FAILED; a failure of the core clears RUN.
module yolith_board_registers #(
    parameter int MEMORY_BYTES = 1376256
) (
    input wire clk,
    input wire rst,

    input  wire                             start,  // the bus, as `yolith_bus` describes it
    input  wire yolith_board_pkg::request_t request,
    output logic                            done,
    output yolith_board_pkg::response_t     response,

    output yolith_board_pkg::settings_t settings,
    output logic                        cam_reset_n,
    output logic                        cam_power_down,

    input wire                         irq,
    input wire                         failed,  // this and the next four are pulses: the frame loop stopped on a fault
    input wire                         finished,  // a frame has its box
    input wire                         torn,  // a camera frame was not whole
    input wire                         skipped,  // a whole frame was not run
    input wire                         unshown,  // a whole frame was not shown
    input wire [31:0]                  cycles,  // this and the next two describe the latest frame
    input wire [15:0]                  score,
    input wire yolith_board_pkg::box_t box
);
  localparam logic [4:0] IDENTITY = 5'd0, MEMORY = 5'd1, TICKS = 5'd2, STATUS = 5'd3, FRAMES = 5'd4, TORN = 5'd5;
  localparam logic [4:0] SKIPPED = 5'd6, UNSHOWN = 5'd7, CYCLES = 5'd8, SCORE = 5'd9, BOX_X = 5'd10, BOX_Y = 5'd11;
  localparam logic [4:0] CONTROL = 5'd16, PICTURE0 = 5'd17, PICTURE1 = 5'd18, RESULT = 5'd19, CROP_X = 5'd20;
  localparam logic [4:0] CROP_Y = 5'd21, INPUT_SIZE = 5'd22, THRESHOLD = 5'd23, GAIN0 = 5'd24, OFFSET0 = 5'd28;

  logic [127:0] gains_q, offsets_q;
  logic [31:0] ticks_q, frames_q, torn_q, skipped_q, unshown_q, value;
  logic [23:0] picture0_q, picture1_q, result_q;
  logic [17:0] crop_x_q, crop_y_q, input_size_q, pair;
  logic [15:0] threshold_q;
  logic [4:0] index;
  logic run_q, byte_result_q, failed_q, write, known;

  function automatic logic [31:0] halves(input logic [17:0] two);
    halves = {7'd0, two[17:9], 7'd0, two[8:0]};
  endfunction

  assign index = request.address[6:2];
  assign write = start && request.write;
  assign pair = {request.data[24:16], request.data[8:0]};
  assign known = index >= CONTROL || (!request.write && index <= BOX_Y);
  assign settings = {
    offsets_q, gains_q, threshold_q, input_size_q, crop_y_q, crop_x_q, result_q, picture1_q, picture0_q, byte_result_q, run_q
  };

  always_comb begin
    case (index)
      IDENTITY: value = yolith_board_pkg::IDENTITY;
      MEMORY: value = 32'(MEMORY_BYTES);
      TICKS: value = ticks_q;
      STATUS: value = {29'd0, box.visible, failed_q, irq};
      FRAMES: value = frames_q;
      TORN: value = torn_q;
      SKIPPED: value = skipped_q;
      UNSHOWN: value = unshown_q;
      CYCLES: value = cycles;
      SCORE: value = {{16{score[15]}}, score};
      BOX_X: value = halves({box.x2, box.x1});
      BOX_Y: value = halves({box.y2, box.y1});
      CONTROL: value = {28'd0, cam_reset_n, !cam_power_down, byte_result_q, run_q};
      PICTURE0: value = 32'(picture0_q);
      PICTURE1: value = 32'(picture1_q);
      RESULT: value = 32'(result_q);
      CROP_X: value = halves(crop_x_q);
      CROP_Y: value = halves(crop_y_q);
      INPUT_SIZE: value = halves(input_size_q);
      THRESHOLD: value = {{16{threshold_q[15]}}, threshold_q};
      default: value = index >= OFFSET0 ? offsets_q[32*index[1:0]+:32] : gains_q[32*index[1:0]+:32];
    endcase
  end

  always_ff @(posedge clk) begin
    done <= !rst && start;
    response <= {!known, value};

    if (write && index == PICTURE0) picture0_q <= request.data[23:0];
    if (write && index == PICTURE1) picture1_q <= request.data[23:0];
    if (write && index == RESULT) result_q <= request.data[23:0];
    if (write && index == CROP_X) crop_x_q <= pair;
    if (write && index == CROP_Y) crop_y_q <= pair;
    if (write && index == INPUT_SIZE) input_size_q <= pair;
    if (write && index == THRESHOLD) threshold_q <= request.data[15:0];
    for (int i = 0; i < 4; i++) begin
      if (write && index == GAIN0 + 5'(i)) gains_q[32*i+:32] <= request.data;
      if (write && index == OFFSET0 + 5'(i)) offsets_q[32*i+:32] <= request.data;
    end

    ticks_q <= rst ? '0 : ticks_q + 1'b1;
    if (finished) frames_q <= frames_q + 1'b1;
    if (torn) torn_q <= torn_q + 1'b1;
    if (skipped) skipped_q <= skipped_q + 1'b1;
    if (unshown) unshown_q <= unshown_q + 1'b1;
    if (failed) {failed_q, run_q} <= 2'b10;

    if (write && index == CONTROL) {cam_reset_n, cam_power_down, byte_result_q, run_q} <= request.data[3:0] ^ 4'b0100;
    if (rst || (write && index == CONTROL && request.data[0])) {frames_q, torn_q, skipped_q, unshown_q, failed_q} <= '0;
    if (rst) {cam_reset_n, cam_power_down, byte_result_q, run_q} <= 4'b0100;
  end
endmodule

`default_nettype wire
