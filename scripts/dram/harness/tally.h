// Counts what the DRAM does, and gives each of the controller's cycles one cause.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "chips.h"

class Tally {
 public:
  void add(std::string_view name, uint64_t amount = 1) { counts_[name] += amount; }

  // The cycles for which an access waited are charged to the first of these causes that came since the previous access.
  void cycle(const Chips::Activity& did, bool asked) {
    if (did.refreshed) refreshed_ = true, add("refreshes");
    if (!did.read && !did.wrote) {
      asked ? void(++waited_) : add("time.idle");
      return;
    }
    const bool turned = did.wrote != last_.wrote;
    add(refreshed_                      ? "time.refresh"
        : turned && did.opened_for_this ? "time.turnaround_and_row_miss"
        : turned                        ? "time.turnaround"
        : did.opened_for_this           ? "time.row_miss"
        : did.bank != last_.bank        ? "time.bank_change"
                                        : "time.other",
        waited_);
    add(did.read ? "time.read" : "time.write");
    add(did.opened_for_this ? "row_misses" : "row_hits");
    add("turnarounds", turned);
    add("bank_changes", did.bank != last_.bank);
    last_ = did, waited_ = 0, refreshed_ = false;
  }

  // A line for each count: its name, and its value.
  const char* text() {
    text_.clear();
    for (const auto& [name, count] : counts_) text_ += std::string(name) + ' ' + std::to_string(count) + '\n';
    return text_.c_str();
  }

 private:
  std::map<std::string_view, uint64_t> counts_;
  Chips::Activity last_{};
  uint64_t waited_ = 0;
  bool refreshed_ = false;
  std::string text_;
};
