// A 256 Mbit SDRAM of 16 bits, one clock edge at a time, which keeps the first rule that its controller breaks.
// It knows only what the ULX3S's design may use: bursts of one word, and no automatic precharge or power-down.
// Each time is the longest that any of the board's chips needs; docs/board-ulx3s.md lists them.

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

struct SdramPins {
  uint16_t cke, command;  // CS, RAS, CAS and WE, all active low
  uint16_t bank, address, mask;
  uint16_t data, driven;  // from the controller, and which bits of it
};

class Sdram {
 public:
  enum Command { kLoadMode, kRefresh, kPrecharge, kActivate, kWrite, kRead, kTerminate, kNop };
  std::string fault;

  // It powers up holding noise.
  Sdram(double period_ns, int seed) : period_(period_ns), noise_(seed), words_(1 << 24) {
    uint32_t state = seed;
    for (uint16_t& word : words_) word = (state = state * 1664525 + 1013904223) >> 16;
  }

  // Gives the data that the controller finds at this edge: noise, unless the chip drives it.
  uint16_t edge(const SdramPins& pins) {
    now_ += period_;
    std::copy(out_ + 1, out_ + 5, out_);
    out_[4] = {};
    require(pins.cke, "CKE is low");
    require(!pins.driven || !(out_[0].driven | out_[1].driven), "the controller drives data before the chip lets go");
    if (pins.command < kNop) obey(pins);
    out_[3].driven &= ~bytes(pins.mask);  // a mask acts on reads two edges later
    if (latency_) {
      require(now_ - started_ < (refreshes_ + 2) * kRefreshInterval, "refreshes have fallen behind");
      for (const Bank& bank : banks_) require(!bank.open || now_ - bank.activated <= kRasMax, "a row is open too long");
    }
    return (out_[1].data & out_[1].driven) | (noise_() & ~out_[1].driven);
  }

 private:
  static constexpr double kPause = 200e3, kRefreshInterval = 64e6 / 8192, kRasMax = 100e3;  // ns, as are all times
  static constexpr double kRp = 21, kRcd = 21, kWr = 20, kRfc = 70, kRas = 44, kRc = kRas + kRp, kRrd = 15;
  static constexpr double kCas2Period = 10, kCas3Period = 7.5, kLongAgo = -1e9;
  static constexpr int kFirstRefreshes = 8, kAllBanks = 1 << 10;

  struct Bank {
    bool open = true;  // nothing is known of it at power-up
    uint32_t row = 0;
    double activated = kLongAgo, precharged = kLongAgo, written = kLongAgo;
  };

  struct Output {
    uint16_t data = 0, driven = 0;
  };

  static uint16_t bytes(int mask) { return (mask & 1 ? 0x00ff : 0) | (mask & 2 ? 0xff00 : 0); }

  void require(bool holds, const char* rule) {
    if (!holds && fault.empty()) fault = std::string(rule) + ", at " + std::to_string(int64_t(now_)) + " ns";
  }

  bool waited(double since, double time) const { return now_ - since > time - 1e-3; }

  void obey(const SdramPins& pins) {
    Bank& bank = banks_[pins.bank];
    require(now_ >= kPause, "a command in the pause after power-up");
    require(waited(refreshed_, kRfc), "tRFC");
    require(waited(loaded_, 2 * period_), "tMRD");
    switch (pins.command) {
      case kLoadMode: return load_mode(pins);
      case kRefresh:
        require_idle();
        refreshed_ = now_, ++refreshes_;
        return;
      case kPrecharge:
        for (Bank& each : banks_)
          if (each.open && (pins.address & kAllBanks || &each == &bank)) precharge(each);
        return;
      case kActivate: return activate(bank, pins.address);
      case kWrite:
      case kRead: return access(bank, pins);
      default: require(false, "BURST TERMINATE, with no burst");
    }
  }

  void require_idle() {
    for (const Bank& bank : banks_) require(!bank.open, "a bank is open"), require(waited(bank.precharged, kRp), "tRP");
  }

  void load_mode(const SdramPins& pins) {
    require_idle();
    require(refreshes_ >= kFirstRefreshes, "too few refreshes before the mode");
    require(pins.bank == 0 && (pins.address == 0x20 || pins.address == 0x30), "a mode other than single words");
    latency_ = pins.address == 0x20 ? 2 : 3;
    require(period_ >= (latency_ == 2 ? kCas2Period : kCas3Period), "the clock is too fast for the CAS latency");
    loaded_ = started_ = now_, refreshes_ = 0;
  }

  void precharge(Bank& bank) {
    require(waited(bank.activated, kRas), "tRAS");
    require(waited(bank.written, std::max(kWr, 2 * period_)), "tWR");
    bank.open = false, bank.precharged = now_;
  }

  void activate(Bank& bank, uint32_t row) {
    require(latency_, "ACTIVATE before the mode");
    require(!bank.open, "ACTIVATE on an open bank");
    require(waited(bank.precharged, kRp), "tRP");
    require(waited(bank.activated, kRc), "tRC");
    for (const Bank& other : banks_) require(waited(other.activated, kRrd), "tRRD");
    bank.open = true, bank.row = row, bank.activated = now_;
  }

  void access(Bank& bank, const SdramPins& pins) {
    require(latency_ && bank.open, "an access to a bank with no open row");
    require(waited(bank.activated, kRcd), "tRCD");
    require(pins.address < 512, "an automatic precharge, or a column beyond the row");
    uint16_t& word = words_[(pins.bank << 13 | bank.row) << 9 | pins.address % 512];
    if (pins.command == kRead) {
      out_[1 + latency_] = {word, 0xffff};
      return;
    }
    const uint16_t taken = ~bytes(pins.mask);
    require((pins.driven & taken) == taken, "WRITE with no data");
    require(!(out_[2].driven | out_[3].driven), "WRITE cuts a READ short");
    word = (word & ~taken) | (pins.data & taken), bank.written = now_;
  }

  double period_, now_ = 0, refreshed_ = kLongAgo, loaded_ = kLongAgo, started_ = 0;
  int latency_ = 0;
  int64_t refreshes_ = 0;
  std::minstd_rand noise_;
  std::vector<uint16_t> words_;
  Bank banks_[4];
  Output out_[5];  // for the last edge, this one, and the next three
};
