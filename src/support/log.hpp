// Messages for the user that are not errors. They go to standard error, through spdlog.
#pragma once

#include <string_view>

namespace keel::detail {

/// Says each distinct message once in the life of the process.
void warn_once(std::string_view message);

}  // namespace keel::detail
