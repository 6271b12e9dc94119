// The Verilated core with a clock, a register master and a memory, as a C library for `yolith.runtime.rtl`.

#include <cstdarg>
#include <cstdio>
#include <string>

#include "Vyolith_core.h"
#include "memory.h"
#include "outside.h"
#include "verilated.h"

namespace {

constexpr int kResetCycles = 4;
constexpr int kRegisterTimeout = 1000;
constexpr int kNoAnswer = -1;

thread_local std::string fired;  // the message of the first assertion to fail since `yolith_assertion`

// Registers and RAMs power up with random contents, so nothing can lean on their being zero.
struct RandomContext : VerilatedContext {
  explicit RandomContext(int seed) {
    threads(1);
    randReset(2);
    randSeed(seed);
  }
};

struct Harness {
  RandomContext context;
  Vyolith_core core{&context};
  Memory memory;
  OutsideMemory* outside = nullptr;
  const Pins pins{
      core.m_axi_arvalid, core.m_axi_arlen,   core.m_axi_rready, core.m_axi_awvalid, core.m_axi_awlen,
      core.m_axi_wvalid,  core.m_axi_wlast,   core.m_axi_bready, core.m_axi_araddr,  core.m_axi_awaddr,
      &core.m_axi_wdata,  &core.m_axi_wstrb,  core.m_axi_arready, core.m_axi_rvalid, core.m_axi_rlast,
      core.m_axi_rresp,   core.m_axi_awready, core.m_axi_wready, core.m_axi_bvalid,  core.m_axi_bresp,
      &core.m_axi_rdata};

  Harness(int seed, const Memory::Settings& settings) : context(seed), memory(settings) {
    core.s_axil_awvalid = core.s_axil_wvalid = core.s_axil_arvalid = 0;
    core.s_axil_bready = core.s_axil_rready = 1;
    memory.drive(core);
    core.rst = 1;
    // A copy of the reset can power up high and fall for a cycle, which would arm assertions on random contents.
    core.contextp()->assertOn(false);
    for (int i = 0; i < kResetCycles; ++i) edge();
    core.contextp()->assertOn(true);
    core.rst = 0;
  }

  ~Harness() { core.final(); }

  // Nothing acts on a falling edge, so both clocks may fall together.
  void edge() {
    core.clk = core.clk2x = 0;
    core.eval();
    if (DSP_RATE == 2) {
      core.clk2x = 1;
      core.eval();
      core.clk2x = 0;
      core.eval();
    }
    core.clk = core.clk2x = 1;
    core.eval();
  }

  // Every output of the core comes from a register, so it is settled before the new inputs are evaluated.
  void cycle() {
    const bool address_taken = core.s_axil_awready, data_taken = core.s_axil_wready, read_taken = core.s_axil_arready;
    outside ? outside->sample(pins) : memory.sample(core);
    edge();
    outside ? outside->drive(pins) : memory.drive(core);
    if (address_taken) core.s_axil_awvalid = 0;
    if (data_taken) core.s_axil_wvalid = 0;
    if (read_taken) core.s_axil_arvalid = 0;
  }

  bool run_until(const CData& signal, uint64_t cycles) {
    for (uint64_t i = 0; i < cycles && !signal; ++i) cycle();
    return signal;
  }
};

}  // namespace

// `$fatal` prints its message, and then stops. Verilator's own `vl_stop` would end the whole process.
static thread_local char printed[1024];

int yolith_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(printed, sizeof printed, format, arguments);
  va_end(arguments);
  if (fired.empty()) std::fputs(printed, stdout);
  return length;
}

void vl_stop(const char* file, int, const char*) {
  if (fired.empty()) fired = *printed ? printed : file;
}

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Harness* yolith_open(int seed, uint8_t* bytes, uint64_t base, uint64_t size, uint64_t bytes_per_cycle,
                            uint64_t charge_bytes, uint64_t latency) {
  fired.clear();
  return new Harness(seed, {bytes, base, size, bytes_per_cycle, charge_bytes, latency});
}

EXPORT void yolith_close(Harness* harness) {
  Verilated::threadContextp(&harness->context);
  delete harness;
}

// Call it before the first frame. The caller keeps `outside` until the harness is closed.
EXPORT void yolith_attach(Harness* harness, OutsideMemory* outside) {
  harness->outside = outside;
  outside->drive(harness->pins);
}

// Both return the AXI response.
EXPORT int yolith_write(Harness* harness, uint32_t offset, uint32_t value) {
  Vyolith_core& core = harness->core;
  core.s_axil_awaddr = offset;
  core.s_axil_wdata = value;
  core.s_axil_wstrb = 0xf;
  core.s_axil_awvalid = core.s_axil_wvalid = 1;
  if (!harness->run_until(core.s_axil_bvalid, kRegisterTimeout)) return kNoAnswer;
  const int response = core.s_axil_bresp;
  harness->cycle();
  return response;
}

EXPORT int yolith_read(Harness* harness, uint32_t offset, uint32_t* value) {
  Vyolith_core& core = harness->core;
  core.s_axil_araddr = offset;
  core.s_axil_arvalid = 1;
  if (!harness->run_until(core.s_axil_rvalid, kRegisterTimeout)) return kNoAnswer;
  const int response = core.s_axil_rresp;
  *value = core.s_axil_rdata;
  harness->cycle();
  return response;
}

// Runs until the interrupt is high, or for `cycles`; returns the interrupt.
EXPORT int yolith_run(Harness* harness, uint64_t cycles) { return harness->run_until(harness->core.irq, cycles); }

EXPORT const char* yolith_violation(Harness* harness) { return harness->memory.violation; }

// The message of the first assertion that has failed in this thread since the last call, or an empty one.
EXPORT const char* yolith_assertion() {
  static thread_local std::string message;
  message.swap(fired);
  fired.clear();
  return message.c_str();
}
