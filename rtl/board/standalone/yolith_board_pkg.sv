// What the blocks of the stand-alone system share. The map and the registers are those of docs/standalone.md.
package yolith_board_pkg;
  localparam int WIDTH = 320;  // the size of the camera's picture and of the display
  localparam int HEIGHT = 240;

  localparam logic [31:0] CORE_WINDOW = 32'h0000_0000;
  localparam logic [31:0] BOARD_WINDOW = 32'h0010_0000;
  localparam logic [31:0] CAMERA_WINDOW = 32'h0020_0000;
  localparam logic [31:0] MEMORY_WINDOW = 32'h0100_0000;
  localparam logic [31:0] IDENTITY = 32'h594C_4B31;

  localparam logic [7:0] SLIP_END = 8'hC0;
  localparam logic [7:0] SLIP_ESCAPE = 8'hDB;
  localparam logic [7:0] SLIP_ESCAPED_END = 8'hDC;
  localparam logic [7:0] SLIP_ESCAPED_ESCAPE = 8'hDD;

  // One access of 32 bits. It is held steady from `valid` until the cycle of `done`, which brings the response.
  typedef struct packed {
    logic write;
    logic [31:0] address;
    logic [31:0] data;
  } request_t;

  typedef struct packed {
    logic refused;
    logic [31:0] data;
  } response_t;

  // A range of the picture's columns or rows, with both ends included.
  typedef struct packed {
    logic [8:0] last;
    logic [8:0] first;
  } span_t;

  typedef struct packed {
    logic visible;
    logic [8:0] y2;
    logic [8:0] x2;
    logic [8:0] y1;
    logic [8:0] x1;
  } box_t;

  // The values of the registers from CONTROL to OFFSET3, with the last one first.
  typedef struct packed {
    logic [127:0] offsets;
    logic [127:0] gains;
    logic [15:0] threshold;
    logic [8:0] input_height;
    logic [8:0] input_width;
    logic [17:0] crop_y;
    logic [17:0] crop_x;
    logic [23:0] result;
    logic [23:0] picture1;
    logic [23:0] picture0;
    logic byte_result;
    logic run;
  } settings_t;

  // A token reports one event on the camera's pins: a pixel, the end of a line or the end of a frame.
  localparam logic [1:0] TOKEN_PIXEL = 2'd0;
  localparam logic [1:0] TOKEN_LINE_END = 2'd1;
  localparam logic [1:0] TOKEN_ODD_LINE_END = 2'd2;  // the line ended on half a pixel
  localparam logic [1:0] TOKEN_VSYNC = 2'd3;

  // The camera's picture in the core's clock. `boundary` never comes with a pixel, and `whole` only with `boundary`.
  typedef struct packed {
    logic boundary;
    logic whole;  // the frame that ends here had every pixel
    logic valid;
    logic [8:0] x;
    logic [8:0] y;
    logic [15:0] rgb;
  } video_t;
endpackage
