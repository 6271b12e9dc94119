// Written by scripts/generate.py from src/yolith/hardware. Edit that, then run `make generate`.
package yolith_isa;
  localparam logic [31:0] ISA_HASH = 32'hc74141e0;
  localparam logic [31:0] IDENTITY = 32'h594c5448;
  localparam logic [11:0] NO_BREAKPOINT = 12'hfff;
  localparam logic [19:0] INSTRUCTION_WINDOW = 20'h40000;
  localparam logic [19:0] TRACE_WINDOW = 20'h80000;
  localparam int INSTRUCTION_WORDS = 24;
  localparam int LOCAL_OFFSET_BITS = 18;
  localparam int LOCAL_UNITS = 256;
  localparam int TRACE_COLUMNS = 14;
  localparam logic [3:0] OP_CONV = 4'd1;
  localparam logic [3:0] OP_MAX_POOL = 4'd2;
  localparam logic [3:0] OP_END = 4'd3;
  localparam logic [1:0] FORMAT_MAP = 2'd0;
  localparam logic [1:0] FORMAT_PIXELS = 2'd1;
  localparam logic [1:0] FORMAT_FOCUS = 2'd2;
  localparam logic [1:0] FORMAT_FOCUS_PAIRED = 2'd3;
  localparam logic [5:0] REG_IDENTITY = 6'd0;
  localparam logic [5:0] REG_FINGERPRINT = 6'd4;
  localparam logic [5:0] REG_SCRATCH = 6'd8;
  localparam logic [5:0] REG_COMMAND = 6'd12;
  localparam logic [5:0] REG_STATUS = 6'd16;
  localparam logic [5:0] REG_INTERRUPT = 6'd20;
  localparam logic [5:0] REG_INTERRUPT_ENABLE = 6'd24;
  localparam logic [5:0] REG_ERROR = 6'd28;
  localparam logic [5:0] REG_PC = 6'd32;
  localparam logic [5:0] REG_BREAKPOINT = 6'd36;
  localparam logic [5:0] REG_CYCLES = 6'd40;
  localparam logic [5:0] REG_BASE0 = 6'd48;
  localparam logic [5:0] REG_BASE1 = 6'd52;
  localparam logic [5:0] REG_BASE2 = 6'd56;
  localparam logic [5:0] REG_BASE3 = 6'd60;
  localparam logic [2:0] ERROR_NONE = 3'd0;
  localparam logic [2:0] ERROR_ILLEGAL_INSTRUCTION = 3'd1;
  localparam logic [2:0] ERROR_READ_SLVERR = 3'd2;
  localparam logic [2:0] ERROR_READ_DECERR = 3'd3;
  localparam logic [2:0] ERROR_WRITE_SLVERR = 3'd4;
  localparam logic [2:0] ERROR_WRITE_DECERR = 3'd5;
  localparam int COMMAND_START = 0;
  localparam int COMMAND_RESUME = 1;
  localparam int COMMAND_SOFT_RESET = 2;
  localparam int STATUS_BUSY = 0;
  localparam int STATUS_DONE = 1;
  localparam int STATUS_FROZEN = 2;
  localparam int STATUS_FAILED = 3;
  localparam int STATUS_REJECTED = 4;
  localparam int INTERRUPT_DONE = 0;
  localparam int INTERRUPT_FROZEN = 1;
  localparam int INTERRUPT_FAILED = 2;
  localparam int TRACE_LOAD_START = 0;
  localparam int TRACE_LOAD_END = 1;
  localparam int TRACE_COMPUTE_START = 2;
  localparam int TRACE_COMPUTE_END = 3;
  localparam int TRACE_RETIRED = 4;
  localparam int TRACE_BUSY = 5;
  localparam int TRACE_WAIT_DEPENDENCY = 6;
  localparam int TRACE_WAIT_INPUT = 7;
  localparam int TRACE_WAIT_WEIGHTS = 8;
  localparam int TRACE_WAIT_OUTPUT = 9;
  localparam int TRACE_INPUT_WORDS = 10;
  localparam int TRACE_WEIGHT_BEATS = 11;
  localparam int TRACE_SIDE_WORDS = 12;
  localparam int TRACE_OUTPUT_WORDS = 13;

  typedef struct packed {
    logic [2:0] reserved;  // must be zero
    logic [2:0] skipped_pairs;  // pairs of bytes at the end of the last output plane that need not be computed
    logic [23:0] residual_multiplier;  // the residual's scale divided by the output's, times 2^16
    logic add_residual;  // target 1 is not written but read, and added before rounding
    logic fused_pool;  // write the maximum of each 2x2 block; the rows and columns above count unpooled pixels
    logic [7:0] last_target0_plane;  // planes of target 0
    logic [11:0] out_row_pitch1;  // the same for target 1
    logic [11:0] out_row_pitch0;  // words from a row of target 0 to the next
    logic [21:0] out_plane_pitch1;  // the same for target 1
    logic [21:0] out_plane_pitch0;  // words from a plane of target 0 to the next
    logic [27:0] target1;  // first word of a second output, whose planes follow, or of the residual
    logic [27:0] target0;  // first word of the output
    logic [1:0] table_slot;  // which of the engine's four tables is target 0's; target 1's is the next
    logic [1:0] table_count;  // tables to load: one for each target, or none if the engine has them
    logic [27:0] tables;  // first word of the activation tables
    logic [7:0] edge_taps;  // taps in use in the last input group
    logic [2:0] edge_columns;  // window columns in use in the last step across
    logic [2:0] edge_rows;  // window rows in use in the last step down
    logic diagonal;  // output plane n reads input plane n alone: depthwise and pooling
    logic stride2;  // step by two pixels
    logic [8:0] last_tail_pixel;  // output pixels of the last band
    logic [8:0] last_band_pixel;  // output pixels of a band
    logic [8:0] last_column;  // output columns
    logic [8:0] last_tail_row;  // output rows of the last band
    logic [8:0] last_band_row;  // output rows of a band
    logic [2:0] last_slice;  // slices of a word, where the array takes fewer than 16 channels
    logic [3:0] last_kernel_column;  // steps across the kernel
    logic [3:0] last_kernel_row;  // steps down the kernel, of three rows each if `window`
    logic [7:0] last_group;  // input groups
    logic [7:0] last_out_plane;  // output planes
    logic [11:0] last_band;  // bands
    logic keep;  // leave the stream in the cache for this engine's next instruction
    logic resident;  // the stream fits the cache, and each band reads it from there
    logic [6:0] last_pass_beat;  // beats of a pass's weights, the rest being zero; from a map, one a tap and output pair
    logic [11:0] weight_loads;  // times the stream is fetched: once a band, once, or never if the last instruction kept it
    logic [8:0] weight_pitch;  // words from a plane of that map to the next, divided by 16
    logic [26:0] weight_map;  // that map's first word in the plane under the first pass's last tap
    logic map_weights;  // the weights are a map with a pixel for each output; the stream is zeros and scales
    logic [21:0] last_weight_word;  // words of the weight stream; with `map_weights`, of one plane's scales
    logic [27:0] weights;  // first word of the weight stream
    logic [1:0] band_phase;  // rows that a band advances by beyond those lines
    logic [15:0] band_words;  // row buffer words in the whole lines that a band advances by
    logic [11:0] last_first_row;  // input rows that the first band needs
    logic [15:0] ring_words;  // row buffer words in all lines, modulo 2^16
    logic [15:0] line_words;  // row buffer words in a line, which is three rows if `window`, else one
    logic [15:0] group_words;  // row buffer words from one input group to the next
    logic window;  // the taps are a 3x3 window of one plane, not one pixel of eight planes
    logic [11:0] last_in_row;  // rows of the padded input
    logic [11:0] last_in_column;  // columns of the padded input
    logic [11:0] last_real_row;  // the last row that is not padding, counted in the padded input
    logic [11:0] last_real_column;  // the last column that is not padding, counted in the padded input
    logic [3:0] pad_top;  // rows of padding before the real ones
    logic [3:0] pad_left;  // columns of padding before the real ones
    logic [15:0] pad_value;  // the two bytes that padding repeats; a picture's channel n > 0 has them XOR byte n - 1 of `source1`
    logic row_phase;  // the first real row is the second copy of an upsampled one
    logic [1:0] column_phase;  // position of the first real column within its word
    logic [7:0] last_plane;  // planes of both sources
    logic [7:0] last_plane0;  // planes of source 0
    logic upsample1;  // the same for source 1
    logic upsample0;  // repeat each pixel and row of source 0
    logic [11:0] last_word1;  // the same for source 1
    logic [11:0] last_word0;  // words read from each row of source 0
    logic [11:0] row_pitch1;  // the same for source 1
    logic [11:0] row_pitch0;  // words from a row of source 0 to the next
    logic [21:0] plane_pitch1;  // the same for source 1
    logic [21:0] plane_pitch0;  // words from a plane of source 0 to the next
    logic [27:0] source1;  // first word of the second source, whose planes follow the first's; see `pad_value`
    logic [27:0] source0;  // first word of the first source
    logic [1:0] input_format;  // 0 map, 1 pixels, 2 pixels through Focus, 3 the same in pairs of columns
    logic wide;  // activations have 16 bits, 8 to a word; the same throughout a frame
    logic [11:0] write_wait;  // instructions that the other engine must have retired before this one writes
    logic [11:0] wait1;  // the same for engine 1
    logic [11:0] wait0;  // instructions that engine 0 must have retired before this one reads a map
    logic engine;  // the engine that runs it
    logic [3:0] opcode;  // 1 convolve, 2 max-pool, 3 end the frame
  } instr_t;
endpackage
