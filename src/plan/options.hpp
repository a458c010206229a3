// What a context's configuration means for planning and for the choice of kernels.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keel/config.hpp"

namespace keel::detail::plan {

struct Options {
  /// Reads the config, and KEEL_STRATEGIES and KEEL_SIZES for what it leaves unset. An unknown name or choice is a
  /// `UsageError`.
  explicit Options(const Config& config);

  /// Whether the user asked for this choice of that strategy.
  [[nodiscard]] bool forces(std::string_view strategy, std::string_view choice) const;

  /// What the user set that size to, or else `usual`.
  [[nodiscard]] std::int64_t size(std::string_view name, std::int64_t usual) const;

  bool fast_math;
  bool deterministic;

 private:
  std::map<std::string, std::string, std::less<>> forced_;
  std::map<std::string, std::int64_t, std::less<>> sizes_;
};

}  // namespace keel::detail::plan
