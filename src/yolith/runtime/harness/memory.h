// The simulated DRAM behind the core's AXI port. It moves bytes and counts time; it knows nothing of networks.
//
// Reads and writes share one queue and one budget of bytes a cycle, and idle time earns no credit. A burst pays
// for every aligned unit that it touches. Its data, or its write response, comes `latency` cycles after it is served.
// A read sees memory as it was when the address was taken, and a write lands only with its response, so a core that
// reads a map too early gets stale bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#include "Vyolith_core.h"

class Memory {
 public:
  struct Settings {
    uint8_t* bytes;
    uint64_t base, size, bytes_per_cycle, charge_bytes, latency;
  };

  explicit Memory(const Settings& settings) : settings_(settings) {}

  // The first of AXI's rules that the core broke, or null.
  const char* violation = nullptr;

  // Call before the rising edge, with the core's outputs settled.
  void sample(const Vyolith_core& core) {
    if (core.m_axi_rvalid && core.m_axi_rready && ++reads_.front().sent == reads_.front().beats) reads_.pop_front();
    if (core.m_axi_bvalid && core.m_axi_bready) {
      land(served_writes_.front());
      served_writes_.pop_front();
    }
    if (core.m_axi_arvalid && core.m_axi_arready) {
      Burst burst = open(core.m_axi_araddr, core.m_axi_arlen);
      if (burst.inside) std::memcpy(burst.data.data(), at(burst.address), burst.data.size());
      serve(burst);
      reads_.push_back(std::move(burst));
    }
    if (core.m_axi_wvalid && core.m_axi_wready) take_beat(core);
    if (core.m_axi_awvalid && core.m_axi_awready) open_writes_.push_back(open(core.m_axi_awaddr, core.m_axi_awlen));
    ++now_;
  }

  // Call after the rising edge.
  void drive(Vyolith_core& core) const {
    core.m_axi_arready = reads_.size() < kQueue;
    core.m_axi_awready = open_writes_.size() + served_writes_.size() < kQueue;
    core.m_axi_wready = !open_writes_.empty();
    core.m_axi_rvalid = !reads_.empty() && due(reads_.front(), reads_.front().sent);
    if (core.m_axi_rvalid) {
      const Burst& burst = reads_.front();
      std::memcpy(static_cast<void*>(&core.m_axi_rdata), &burst.data[kBeat * burst.sent], kBeat);
      core.m_axi_rlast = burst.sent + 1 == burst.beats;
      core.m_axi_rresp = burst.inside ? kOkay : kDecodeError;
    }
    core.m_axi_bvalid = !served_writes_.empty() && due(served_writes_.front(), served_writes_.front().beats - 1);
    if (core.m_axi_bvalid) core.m_axi_bresp = served_writes_.front().inside ? kOkay : kDecodeError;
  }

 private:
  static constexpr uint64_t kBeat = sizeof(Vyolith_core::m_axi_rdata), kLongest = 16, kPage = 4096, kQueue = 32;
  static constexpr uint8_t kOkay = 0, kDecodeError = 3;

  struct Burst {
    uint64_t address, beats, sent;
    uint64_t served;  // when the queue has finished with it, in byte times: cycles x bytes a cycle
    bool inside;
    std::vector<uint8_t> data;
    std::vector<uint32_t> strobes;
  };

  uint8_t* at(uint64_t address) const { return settings_.bytes + (address - settings_.base); }

  Burst open(uint64_t address, uint64_t length) {
    const uint64_t size = kBeat * (length + 1);
    if (address % kBeat) violation = "a burst is not aligned to the bus";
    if (length >= kLongest) violation = "a burst is longer than 16 beats";
    if (address % kPage + size > kPage) violation = "a burst crosses 4 KB";
    const bool inside = address >= settings_.base && address + size <= settings_.base + settings_.size;
    return {address, length + 1, 0, 0, inside, std::vector<uint8_t>(size), {}};
  }

  void serve(Burst& burst) {
    const uint64_t unit = settings_.charge_bytes;
    const uint64_t units = (burst.address + burst.data.size() - 1) / unit - burst.address / unit + 1;
    busy_until_ = std::max(busy_until_, now_ * settings_.bytes_per_cycle) + units * unit;
    burst.served = busy_until_;
  }

  bool due(const Burst& burst, uint64_t beat) const {
    const uint64_t served = burst.served - kBeat * (burst.beats - 1 - beat);
    return now_ * settings_.bytes_per_cycle >= served + settings_.latency * settings_.bytes_per_cycle;
  }

  void take_beat(const Vyolith_core& core) {
    Burst& burst = open_writes_.front();
    std::memcpy(&burst.data[kBeat * burst.strobes.size()], &core.m_axi_wdata, kBeat);
    burst.strobes.push_back(core.m_axi_wstrb);
    const bool last = burst.strobes.size() == burst.beats;
    if (last != core.m_axi_wlast) violation = "WLAST does not match the burst's length";
    if (!last) return;
    serve(burst);
    served_writes_.push_back(std::move(burst));
    open_writes_.pop_front();
  }

  void land(const Burst& burst) {
    if (!burst.inside) return;
    uint8_t* target = at(burst.address);
    for (uint64_t i = 0; i < burst.data.size(); ++i)
      if (burst.strobes[i / kBeat] >> (i % kBeat) & 1) target[i] = burst.data[i];
  }

  Settings settings_;
  uint64_t now_ = 0, busy_until_ = 0;
  std::deque<Burst> reads_, open_writes_, served_writes_;
};
