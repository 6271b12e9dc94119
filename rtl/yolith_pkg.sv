// Types that pass between the blocks. A word is 16 bytes, one pixel's 16 channels (8 if they are `wide`, of 16 bits).
// A beat is two words.
package yolith_pkg;
  localparam int DSP_LATENCY = 4;
  localparam int RING_LATENCY = 5;
  localparam int CHAIN = 4;  // packed products that add up before the lower one overflows into the upper

  // Consecutive words of memory. An address's top bit chooses the local RAM, or else its next two a base register.
  typedef struct packed {
    logic [27:0] address;
    logic [21:0] last_word;
    logic        retires;    // the last that its instruction writes
  } segment_t;

  // A piece of a segment that lies within one aligned block of at most 32 words.
  typedef struct packed {
    logic [27:0] address;
    logic [4:0]  last_word;
    logic        retires;
  } burst_t;

  typedef struct packed {
    logic [1:0]   words;  // which halves hold data
    logic [255:0] data;
  } beat_t;

  // What travels down the pipeline beside each pixel of a pass.
  typedef struct packed {
    logic       pool;
    logic       first;      // the pass starts its sums
    logic       last;       // the pass finishes them
    logic       completes;  // and they are the last channels of their plane
    logic [2:0] part;       // which OUT channels of the plane
  } tag_t;

  // One sweep over a band's pixels with one set of weights.
  typedef struct packed {
    tag_t        tag;
    logic [15:0] address;      // in the ring, of the first pixel
    logic [1:0]  row_phase;    // the bank row that holds it
    logic [15:0] row_words;    // what a step to the next line adds to the address
    logic [8:0]  last_column;
    logic [8:0]  last_row;
    logic [8:0]  last_pixel;
    logic        window;
    logic        stride2;
    logic [8:0]  taps;
    logic [2:0]  slice;
    logic [5:0]  last_beat;    // of its weights
    logic        starts_plane;
    logic        starts_band;
    logic        starts_instr;
    logic        ends_band;
    logic        ends_instr;
    logic        hold_weights;  // the next band reads the same ones from the cache
    logic [15:0] release_to;    // the ring is free up to here once the band ends
  } pass_t;

  // One output channel's share of the weight stream.
  typedef struct packed {
    logic [5:0]  shift;
    logic [16:0] multiplier;
    logic [39:0] bias;
  } scale_t;

  // What an engine did in one cycle.
  typedef struct packed {
    logic load_start;
    logic load_end;
    logic compute_start;
    logic compute_end;
    logic drain_end;
    logic busy;
    logic wants_input;
    logic wants_weights;
    logic wants_output;
    logic input_word;
    logic weight_beat;
    logic side_word;
    logic output_word;
  } activity_t;
endpackage
