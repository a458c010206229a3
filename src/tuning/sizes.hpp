// Sizes: the launch decisions that a user or the tuner may set, by name or by class.
//
// A name belongs to a kind of kernel, not to one kernel of one program, so it outlasts any change in fusion.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keel/tuning.hpp"
#include "support/forks.hpp"

namespace keel::detail::tuning {

using SizeValues = std::map<std::string, std::int64_t>;

/// Why that size or class cannot be set to that value, if it cannot.
std::optional<std::string> objection_to_size(std::string_view name, std::int64_t value);

/// The values that a device and a kernel allow.
struct SizeRange {
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  bool powers_of_two = false;  // Then `least` is one.

  /// The nearest that it has, rounded down.
  [[nodiscard]] std::int64_t nearest(std::int64_t value) const;
};

inline SizeRange powers_of_two(std::int64_t least, std::int64_t most) { return {least, most, true}; }

class Sizes {
 public:
  /// What the latest kernel to ask for a size got, and the values that suit all who have asked.
  struct Use {
    std::int64_t value = 0;
    SizeRange range;
  };

  /// An unknown name or a negative value is a `UsageError`.
  explicit Sizes(SizeValues requested);

  /// What the user asked for, brought into `range` with a warning, or else `usual`. The range always has `usual`.
  [[nodiscard]] std::int64_t get(std::string_view name, std::int64_t usual, SizeRange range = {}) const;

  [[nodiscard]] std::vector<SizeInfo> list() const;
  [[nodiscard]] std::map<std::string_view, Use> uses() const;

 private:
  SizeValues requested_;
  mutable Mutex mutex_;
  mutable std::map<std::string_view, Use> uses_;
};

}  // namespace keel::detail::tuning
