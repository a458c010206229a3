// What a context's configuration means for planning and for the choice of kernels.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keel/config.hpp"
#include "tuning/sizes.hpp"

namespace keel::detail::tuning {

struct Options {
  /// An unknown name or choice is a `UsageError`.
  explicit Options(const Config& config);

  /// Whether the user asked for this choice of that strategy.
  [[nodiscard]] bool forces(std::string_view strategy, std::string_view choice) const;

  bool deterministic;
  Sizes sizes;

 private:
  std::map<std::string, std::string, std::less<>> forced_;
};

}  // namespace keel::detail::tuning
