`default_nettype none

// Gives each pixel its coordinates, and judges each frame at the VSYNC edge after it. A frame is whole if it had
// exactly HEIGHT lines of WIDTH pixels, and is otherwise `torn`. No pixel comes out after a frame's first fault, or
// before the first VSYNC edge.
// Latency: 1 cycle.
module yolith_frame_checker (
    input  wire                      clk,
    input  wire                      rst,
    input  wire                      token_valid,
    input  wire  [17:0]              token,  // a TOKEN_ kind of `yolith_board_pkg`, and a pixel
    output yolith_board_pkg::video_t video,
    output logic                     torn  // a pulse
);
  localparam logic [8:0] WIDTH = 9'(yolith_board_pkg::WIDTH), HEIGHT = 9'(yolith_board_pkg::HEIGHT);

  logic [8:0] x_q, y_q;
  logic [1:0] kind;
  logic locked_q, broken_q, boundary, pixel, line_end, fits, complete, empty;

  assign kind = token[17:16];
  assign boundary = !rst && token_valid && kind == yolith_board_pkg::TOKEN_VSYNC;
  assign pixel = !rst && token_valid && locked_q && kind == yolith_board_pkg::TOKEN_PIXEL;
  assign line_end = token_valid && (kind == yolith_board_pkg::TOKEN_LINE_END || kind == yolith_board_pkg::TOKEN_ODD_LINE_END);
  assign fits = !broken_q && x_q != WIDTH && y_q != HEIGHT;
  assign complete = locked_q && !broken_q && y_q == HEIGHT;
  assign empty = !broken_q && x_q == '0 && y_q == '0;

  always_ff @(posedge clk) begin
    video <= {boundary, boundary && complete, pixel && fits, x_q, y_q, token[15:0]};
    torn  <= boundary && locked_q && !complete && !empty;
    if (pixel && fits) x_q <= x_q + 1'b1;
    if (line_end) {x_q, y_q} <= {9'd0, y_q + 1'b1};
    if ((pixel && !fits) || (line_end && (x_q != WIDTH || kind != yolith_board_pkg::TOKEN_LINE_END))) broken_q <= 1'b1;
    if (boundary) {locked_q, broken_q, x_q, y_q} <= {2'b10, 18'd0};
    if (rst) locked_q <= 1'b0;
  end
endmodule

`default_nettype wire
