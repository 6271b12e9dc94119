// A model of the PHY and of the DDR3 chips. It obeys the controller's commands, and checks each against the chips'
// timings. It never holds the controller back: all waiting is the controller's own.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <deque>

constexpr uint64_t kLine = 64;  // bytes in a burst of eight, and so in a beat of the controller's port
using Line = std::array<uint8_t, kLine>;

class Chips {
 public:
  static constexpr int kPhases = 4;  // of the DRAM's clock in a cycle of the controller's

  // The chips' timings, in the DRAM's clocks. The fields are those of `Timings` in device.py.
  struct Timings {
    int64_t cl, cwl, rcd, rp, ras, rrd, faw, wr, wtr, rtp, rfc, refi;
  };

  // What one cycle's commands did.
  struct Activity {
    bool read, wrote, opened_for_this, refreshed;  // `opened_for_this`: the access is its row's first
    int bank;
  };

  // The PHY's latencies are in the controller's cycles, from a command to its data.
  Chips(uint8_t* bytes, const Timings& timings, int64_t read_latency, int64_t write_latency)
      : bytes_(bytes), t_(timings), read_latency_(read_latency), write_latency_(write_latency) {}

  const char* violation = nullptr;  // the first rule that the controller broke

  // The read data of this cycle, if there is any.
  void drive(void* data) {
    if (reads_.empty() || reads_.front().due != cycle_) return;
    std::memcpy(data, reads_.front().data.data(), kLine);
    reads_.pop_front();
  }

  // Ends a cycle. A command is {RAS#, CAS#, WE#, bank, address}.
  Activity sample(const std::array<uint32_t, kPhases>& commands, const void* data, uint64_t mask) {
    Activity did{};
    for (int phase = 0; phase < kPhases; ++phase) obey(commands[phase], kPhases * cycle_ + phase, did);
    if (!writes_.empty() && writes_.front().due == cycle_) {
      for (uint64_t i = 0; i < kLine; ++i)
        if (!(mask >> i & 1)) writes_.front().target[i] = static_cast<const uint8_t*>(data)[i];
      writes_.pop_front();
    }
    check(kPhases * cycle_ <= (refreshes_ + 1 + kPostponed) * t_.refi, "tREFI");
    ++cycle_;
    return did;
  }

 private:
  enum Command { kRefresh = 1, kPrecharge, kActivate, kWrite, kRead, kCalibrate, kNothing };
  static constexpr int kBanks = 8, kRowBits = 15, kColumns = 1024, kColumnBytes = 8, kA10 = 1 << 10;
  static constexpr int64_t kBurst = 4, kBusTurn = 2, kPostponed = 8, kCalibration = 64, kLongAgo = -1000000;

  struct Bank {
    bool open = false, used = false;
    uint64_t row = 0;
    int64_t activated = kLongAgo, may_close = kLongAgo, closed = kLongAgo;
  };
  struct Read {
    int64_t due;
    Line data;
  };
  struct Write {
    int64_t due;
    uint8_t* target;
  };

  void check(bool kept, const char* rule) {
    if (!kept && !violation) violation = rule;
  }

  void obey(uint32_t word, int64_t now, Activity& did) {
    const uint32_t address = word % (1 << kRowBits), bank = (word >> kRowBits) % kBanks;
    const uint32_t command = (word >> kRowBits) / kBanks;
    if (command == kNothing) return;
    check(now >= busy_until_, "tRFC");
    if (command == kActivate) {
      activate(banks_[bank], address, now);
    } else if (command == kRead || command == kWrite) {
      access(bank, address, command == kWrite, now, did);
    } else if (command == kPrecharge) {
      for (uint32_t i = 0; i < kBanks; ++i)
        if (i == bank || address & kA10) precharge(banks_[i], now);
    } else {
      check(command == kRefresh || command == kCalibrate, "the mode registers are not modelled");
      for (const Bank& each : banks_) check(!each.open && now >= each.closed + t_.rp, "tRP, before a refresh");
      busy_until_ = now + (command == kRefresh ? t_.rfc : kCalibration);
      refreshes_ += command == kRefresh;
      did.refreshed = true;
    }
  }

  void activate(Bank& bank, uint64_t row, int64_t now) {
    check(!bank.open && now >= bank.closed + t_.rp, "tRP");
    check(now >= activates_.back() + t_.rrd, "tRRD");
    check(now >= activates_.front() + t_.faw, "tFAW");
    activates_.pop_front();
    activates_.push_back(now);
    bank = {true, false, row, now, now + t_.ras, bank.closed};
  }

  void precharge(Bank& bank, int64_t now) {
    if (!bank.open) return;
    check(now >= bank.activated + t_.ras, "tRAS");
    check(now >= bank.may_close, "tWR or tRTP");
    bank.open = false, bank.closed = now;
  }

  void access(int index, uint32_t address, bool write, int64_t now, Activity& did) {
    Bank& bank = banks_[index];
    check(bank.open && now >= bank.activated + t_.rcd, "tRCD");
    check(now >= std::max(last_read_, last_write_) + kBurst, "tCCD");
    // The host's view of the bytes: row, bank, column, as LiteDRAM maps them.
    uint8_t* place = bytes_ + ((bank.row * kBanks + index) * kColumns + address % kColumns / 8 * 8) * kColumnBytes;
    if (write) {
      check(now >= last_read_ + t_.cl + kBurst + kBusTurn - t_.cwl, "the delay from a read to a write");
      writes_.push_back({cycle_ + write_latency_, place});
      last_write_ = now;
    } else {
      check(now >= last_write_ + t_.cwl + kBurst + t_.wtr, "tWTR");
      reads_.push_back({cycle_ + read_latency_, {}});
      std::memcpy(reads_.back().data.data(), place, kLine);
      last_read_ = now;
    }
    did.read = !write, did.wrote = write, did.opened_for_this = !bank.used, did.bank = index;
    bank.used = true;
    bank.may_close = std::max(bank.may_close, now + (write ? t_.cwl + kBurst + t_.wr : t_.rtp));
    if (address & kA10) bank.open = false, bank.closed = bank.may_close;
  }

  uint8_t* bytes_;
  Timings t_;
  int64_t read_latency_, write_latency_;
  int64_t cycle_ = 0, refreshes_ = 0, busy_until_ = 0, last_read_ = kLongAgo, last_write_ = kLongAgo;
  std::array<Bank, kBanks> banks_;
  std::deque<int64_t> activates_ = std::deque<int64_t>(4, kLongAgo);
  std::deque<Read> reads_;
  std::deque<Write> writes_;
};
