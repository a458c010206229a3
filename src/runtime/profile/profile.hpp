// What the profiler has measured: totals for each kernel and each kind of copy, and the events in order.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace keel::detail::runtime {

/// The kernels of one kind that a line of the user's gave rise to, or a kind of copy.
struct Label {
  std::string source{};
  std::string name{};
  bool is_copy = false;

  friend auto operator<=>(const Label&, const Label&) = default;
};

/// What compiled code takes of a processor, where the device says.
struct Footprint {
  std::optional<int> registers{};     // Of a thread.
  std::optional<double> occupancy{};  // The share of a processor's threads that can be resident.
};

struct Profile {
  struct Total {
    std::int64_t runs = 0, bytes = 0;
    double seconds = 0;

    /// Of the longest launch, where a kernel has several passes.
    Footprint footprint{};
    double longest = -1;
  };

  /// One launch or copy.
  struct Event {
    Label label;
    std::string detail;
    double start = 0, seconds = 0;
  };

  static constexpr std::size_t max_events = 1 << 18;

  std::map<Label, Total> totals{};
  std::vector<Event> events{};
  std::int64_t dropped_events = 0;  // Those after the most. The totals have them.
};

}  // namespace keel::detail::runtime
