// The Verilated `yolith_ulx3s` between a serial line and an SDRAM, as a C library for board.py. It touches only pins.

#include <deque>

#include "Vyolith_ulx3s.h"
#include "sdram.h"
#include "verilated.h"

namespace {

constexpr int kQuietBits = 30;
constexpr uint8_t kSlipEnd = 0xc0;

// Registers and RAMs power up with random contents, so nothing can lean on their being zero.
struct RandomContext : VerilatedContext {
  explicit RandomContext(int seed) {
    threads(1);
    randReset(2);
    randSeed(seed);
    fatalOnError(false);
  }
};

struct Board {
  RandomContext context;
  Vyolith_ulx3s top{&context};
  Sdram sdram;
  int divisor;  // cycles in a bit, of 8N1
  std::deque<uint8_t> to_board, from_board;
  int sent = 0, heard = -1, bits = 0;

  // The chip is connected once the reset has swept the random contents away from its pins.
  Board(int seed, int divisor, double period_ns) : context(seed), sdram(period_ns, seed), divisor(divisor) {
    top.uart_rx = 1, top.reset_button = 0;
    context.assertOn(false);
    for (int i = 0; i < 32; ++i) top.clk_25mhz = i % 2, top.eval();
    for (int i = 0; i < 64; ++i) cycle();
    context.assertOn(true);
    from_board.clear();
  }

  ~Board() { top.final(); }

  // The chip's edge comes just before the FPGA's.
  void cycle() {
    top.clk_25mhz = 0;
    top.eval();
    const bool was_low = !top.sdram_clk;
    const uint16_t command = top.sdram_csn << 3 | top.sdram_rasn << 2 | top.sdram_casn << 1 | top.sdram_wen;
    top.sdram_d = sdram.edge(
        {top.sdram_cke, command, top.sdram_ba, top.sdram_a, top.sdram_dqm, top.sdram_d__out, top.sdram_d__en});
    top.uart_rx = transmit();
    top.clk_25mhz = 1;
    top.eval();
    if (!was_low || !top.sdram_clk) sdram.fault = "the SDRAM's clock does not follow the core's";
    receive(top.uart_tx);
  }

  bool transmit() {
    if (to_board.empty()) return true;
    const bool level = (to_board.front() << 1 | 0x200) >> sent / divisor & 1;
    if (++sent == 10 * divisor) sent = 0, to_board.pop_front();
    return level;
  }

  void receive(bool level) {
    if ((heard < 0 && level) || ++heard % divisor != divisor / 2) return;
    bits = bits >> 1 | level << 9;
    if (heard / divisor < 9) return;
    if (level) from_board.push_back(bits >> 1);
    heard = -1;
  }
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Board* board_open(int seed, int divisor, double period_ns) { return new Board(seed, divisor, period_ns); }

EXPORT void board_close(Board* board, [[maybe_unused]] const char* coverage) {
  Verilated::threadContextp(&board->context);
#if VM_COVERAGE
  board->context.coveragep()->write(coverage);
#endif
  delete board;
}

EXPORT const char* board_fault(Board* board) {
  return board->context.gotError() ? "an assertion of the Verilog failed" : board->sdram.fault.c_str();
}

// Runs for `cycles` with the button as given, and returns the LEDs.
EXPORT int board_run(Board* board, int button, int cycles) {
  Verilated::threadContextp(&board->context);
  board->top.reset_button = button;
  while (cycles--) board->cycle();
  return board->top.led;
}

EXPORT void board_send(Board* board, const uint8_t* bytes, int count) {
  board->to_board.insert(board->to_board.end(), bytes, bytes + count);
}

// Runs until all is sent and a reply has ended, or the line has been quiet for `patience` cycles.
EXPORT int board_receive(Board* board, uint8_t* bytes, int room, int patience) {
  Verilated::threadContextp(&board->context);
  std::deque<uint8_t>& reply = board->from_board;
  for (int quiet = 0; quiet < (reply.size() > 1 && reply.back() == kSlipEnd ? kQuietBits * board->divisor : patience);) {
    board->cycle();
    quiet = board->to_board.empty() && board->heard < 0 ? quiet + 1 : 0;
  }
  const int count = std::min<int>(room, reply.size());
  std::copy_n(reply.begin(), count, bytes);
  reply.erase(reply.begin(), reply.begin() + count);
  return count;
}

// Plays `count` edges on a chip of its own. `fault` gets the first rule that they break.
EXPORT void sdram_play(double period_ns, const SdramPins* edges, int count, uint16_t* data, char* fault, int room) {
  Sdram sdram(period_ns, 1);
  for (int i = 0; i < count; ++i) data[i] = sdram.edge(edges[i]);
  sdram.fault.copy(fault, room - 1);
}
