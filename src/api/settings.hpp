// A Config's fields by name and from text, as variables, the C API and the bindings give them.
#pragma once

#include <string_view>

#include "keel/config.hpp"

namespace keel::detail {

/// A list or a map gains the new items. An unknown name, or text that does not suit it, is a `UsageError`.
void set_from_text(Config& config, std::string_view name, std::string_view text);

/// With what it leaves unset taken from the variables and then from the tuning file, and its names in lower case.
Config completed(Config config);

}  // namespace keel::detail
