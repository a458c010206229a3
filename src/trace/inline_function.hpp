// The reverse of `cut`: turns a scalar function back into terms, since a user's lambda cannot be called again.
#pragma once

#include "trace/term.hpp"

namespace keel::detail::trace {

/// The function's results, in the current scope. The argument for a parameter that it loads from is an array.
Values inline_function(const ir::Function& function, Fields arguments, Location source);

}  // namespace keel::detail::trace
