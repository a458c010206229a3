// What `Context::report` gives: a table, JSON, or a timeline.
#pragma once

#include <string>

#include "keel/config.hpp"
#include "runtime/profile/profile.hpp"

namespace keel::detail {

struct Report {
  DeviceInfo device;
  Stats stats;
  runtime::Profile profile{};
  bool is_timed = false;  // If not, the profile has nothing but the runs of kernels.
};

std::string to_string(const Report& report, ReportFormat format);

}  // namespace keel::detail
