`default_nettype none

// Converts the head's five integers into a box on the picture. It is visible if the score exceeds the threshold, and
// corner value i is (q * gain[i] + offset[i]) >> 20, held within the crop; then the corners are put in order. The core
// has every DSP, so the products are shifts and adds. Latency: 78 cycles. `score` and `box` change together, with `finished`.
module yolith_box_decoder (
    input  wire                              clk,
    input  wire                              rst,
    input  wire yolith_board_pkg::settings_t settings,
    input  wire                              result_valid,  // a pulse; `result` must then be held until `finished`
    input  wire  [79:0]                      result,  // the score's logit in the lowest 8 or 16 bits, then x1, y1, x2, y2
    output logic                             finished,
    output logic [15:0]                      score,  // the logit, sign-extended
    output yolith_board_pkg::box_t           box
);
  localparam int FRACTION = 20;
  localparam logic [4:0] LOAD = 5'd0, SIGN = 5'd16, COMPARE = 5'd17, CLAMP = 5'd18;

  yolith_board_pkg::span_t span;
  logic [79:0] values;
  logic [47:0] total_q, gain_q;
  logic [31:0] gain, offset;
  logic [15:0] factor_q;
  logic [8:0] corner, x1_q, y1_q, x2_q, y2_q;
  logic [4:0] step_q;
  logic [1:0] index_q;
  logic busy_q, order_q, below_q, above_q;

  genvar i;
  generate
    for (i = 0; i < 5; i++) begin : g_value
      assign values[16*i+:16] = settings.byte_result ? {{8{result[8*i+7]}}, result[8*i+:8]} : result[16*i+:16];
    end
  endgenerate

  assign span = index_q[0] ? settings.crop_y : settings.crop_x;
  assign gain = 32'(settings.gains >> {index_q, 5'd0});
  assign offset = 32'(settings.offsets >> {index_q, 5'd0});
  assign corner = below_q ? span.first : above_q ? span.last : total_q[FRACTION+:9];

  always_ff @(posedge clk) begin
    {finished, order_q} <= {order_q, 1'b0};
    if (busy_q) begin
      step_q <= step_q + 1'b1;
      if (step_q == LOAD) begin
        factor_q <= 16'(values[79:16] >> {index_q, 4'd0});
        gain_q <= {{16{gain[31]}}, gain};
        total_q <= {{16{offset[31]}}, offset};
      end else if (step_q <= SIGN) begin
        if (factor_q[0]) total_q <= step_q == SIGN ? total_q - gain_q : total_q + gain_q;
        factor_q <= factor_q >> 1;
        gain_q <= gain_q << 1;
      end else if (step_q == COMPARE) begin
        below_q <= total_q[47] || total_q[46:FRACTION] < 27'(span.first);
        above_q <= total_q[46:FRACTION] > 27'(span.last);
      end
      if (step_q == CLAMP) {step_q, index_q, y2_q, x2_q, y1_q, x1_q} <= {LOAD, index_q + 1'b1, corner, y2_q, x2_q, y1_q};
      if (step_q == CLAMP && index_q == 2'd3) {busy_q, order_q} <= 2'b01;
    end
    if (order_q) begin
      score <= values[15:0];
      box.visible <= $signed(values[15:0]) > $signed(settings.threshold);
      {box.x1, box.x2} <= x1_q > x2_q ? {x2_q, x1_q} : {x1_q, x2_q};
      {box.y1, box.y2} <= y1_q > y2_q ? {y2_q, y1_q} : {y1_q, y2_q};
    end
    if (result_valid) {busy_q, step_q, index_q} <= {1'b1, LOAD, 2'd0};
    if (!settings.run) box.visible <= 1'b0;
    if (rst) {busy_q, order_q, finished, score, box} <= '0;
  end
endmodule

`default_nettype wire
