// Reading environment variables.
#pragma once

#include <string>

namespace keel::detail {

/// The value of a variable, or nothing if it is unset.
std::string environment(const char* name);

}  // namespace keel::detail
