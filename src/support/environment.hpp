// Settings as people type them into environment variables.
#pragma once

#include <string>
#include <string_view>

namespace keel::detail {

/// The value of a variable, or nothing if it is unset.
std::string environment(const char* name);

/// In lower case, with no space around it.
std::string normalised(std::string_view text);

}  // namespace keel::detail
