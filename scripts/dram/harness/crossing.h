// A model of one AXI channel's way from one clock to the other: registers, an asynchronous FIFO, and registers.
#pragma once

#include <cstdint>
#include <deque>

template <typename Item>
class Crossing {
 public:
  static constexpr uint64_t kDepth = 32, kSenderCycles = 3, kReceiverCycles = 4;

  // `now` is the time of the edge that is next, in the unit of the periods.
  Crossing(const uint64_t& now, uint64_t sender_period, uint64_t receiver_period)
      : now_(now), latency_(kSenderCycles * sender_period + kReceiverCycles * receiver_period) {}

  // The writer learns of a free entry after the same delay that an item takes to cross.
  bool has_room(uint64_t promised = 0) {
    while (!freed_.empty() && freed_.front() <= now_) freed_.pop_front();
    return items_.size() + freed_.size() + promised < kDepth;
  }

  void push(const Item& item) { items_.push_back({item, now_ + latency_}); }
  bool valid() const { return !items_.empty() && items_.front().due <= now_; }
  const Item& front() const { return items_.front().item; }

  void pop() {
    items_.pop_front();
    freed_.push_back(now_ + latency_);
  }

 private:
  struct Entry {
    Item item;
    uint64_t due;
  };

  const uint64_t& now_;
  uint64_t latency_;
  std::deque<Entry> items_;
  std::deque<uint64_t> freed_;
};
