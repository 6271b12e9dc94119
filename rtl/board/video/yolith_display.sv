`default_nettype none

// Scans the picture out to a parallel RGB panel, with the box's outline over it. The scan, blanking and all, is made in
// the core's clock, and runs as fast as the panel's clock drains a FIFO. Assumes that `lcd_clk` is slower than `clk`.
// The box is sampled between scans, so its outline never tears.
module yolith_display #(
    parameter int H_FRONT = 20,  // front porch, sync and back porch, in clocks of the panel
    parameter int H_SYNC  = 30,
    parameter int H_BACK  = 38,
    parameter int V_FRONT = 4,  // the same, in lines
    parameter int V_SYNC  = 3,
    parameter int V_BACK  = 15
) (
    input  wire                         clk,
    input  wire                         rst,
    input  wire                         async_rst,
    input  wire yolith_board_pkg::box_t box,
    output logic                        read,  // this and the next three are as `yolith_frame_store` describes them
    output logic                        rewind,
    input  wire                         scanning,
    input  wire  [15:0]                 rgb,  // 4 cycles after `read`, and otherwise black

    input  wire         lcd_clk,
    output logic        lcd_hsync_n,
    output logic        lcd_vsync_n,
    output logic        lcd_de,
    output logic [15:0] lcd_rgb
);
  localparam int WIDTH = yolith_board_pkg::WIDTH, HEIGHT = yolith_board_pkg::HEIGHT;
  localparam int COLUMNS = WIDTH + H_FRONT + H_SYNC + H_BACK, ROWS = HEIGHT + V_FRONT + V_SYNC + V_BACK;
  localparam logic [9:0] THICKNESS = 10'd2;
  localparam logic [15:0] GREEN = 16'h07E0;

  yolith_board_pkg::box_t box_q;
  logic [18:0] entry_q, pins;
  logic [9:0] x_q, y_q;
  logic [2:0] timing;
  logic room, step, line_end, hsync, vsync, outer_q, inner_q, outline, due, entry_valid_q, pins_valid;

  assign step = room && !rst;
  assign line_end = x_q == 10'(COLUMNS - 1);
  assign read = step && x_q < 10'(WIDTH) && y_q < 10'(HEIGHT);
  assign rewind = step && line_end && y_q == 10'(ROWS - 1);
  assign hsync = x_q >= 10'(WIDTH + H_FRONT) && x_q < 10'(WIDTH + H_FRONT + H_SYNC);
  assign vsync = y_q >= 10'(HEIGHT + V_FRONT) && y_q < 10'(HEIGHT + V_FRONT + V_SYNC);

  always_ff @(posedge clk) begin
    if (step) x_q <= line_end ? '0 : x_q + 1'b1;
    if (step && line_end) y_q <= rewind ? '0 : y_q + 1'b1;
    if (rst) {x_q, y_q} <= {10'd0, 10'(HEIGHT)};

    if (!scanning) box_q <= box;
    outer_q <= box_q.visible && x_q >= 10'(box_q.x1) && x_q <= 10'(box_q.x2) && y_q >= 10'(box_q.y1) && y_q <= 10'(box_q.y2);
    inner_q <= x_q >= 10'(box_q.x1) + THICKNESS && x_q + THICKNESS <= 10'(box_q.x2)
        && y_q >= 10'(box_q.y1) + THICKNESS && y_q + THICKNESS <= 10'(box_q.y2);

    entry_valid_q <= due;
    entry_q <= {timing, outline && timing[0] ? GREEN : rgb};
  end

  yolith_delay #(.WIDTH(4), .CYCLES(4)) timing_delay (.clk, .rst, .in({step, !hsync, !vsync, read}), .out({due, timing}));
  yolith_delay #(.CYCLES(3)) outline_delay (.clk, .rst(1'b0), .in(outer_q && !inner_q), .out(outline));

  yolith_async_fifo #(.WIDTH(19), .SLACK(8)) crossing (
      .async_rst, .in_clk(clk), .in_valid(entry_valid_q), .in_room(room), .in_data(entry_q),
      .out_clk(lcd_clk), .out_valid(pins_valid), .out_data(pins)
  );

  always_ff @(posedge lcd_clk) {lcd_hsync_n, lcd_vsync_n, lcd_de, lcd_rgb} <= pins_valid ? pins : {2'b11, 17'd0};

`ifdef YOLITH_ASSERTIONS
  logic flowing_q;

  always @(posedge lcd_clk or posedge async_rst) begin
    if (async_rst) begin
      flowing_q <= 1'b0;
    end else begin
      if (flowing_q) assert (pins_valid) else $fatal(1, "%m: the FIFO ran dry, so lcd_clk is not slower than clk");
      if (pins_valid) flowing_q <= 1'b1;
    end
  end
`endif
endmodule

`default_nettype wire
