// An array's elements for other code to keep and to write to, without harm to any other array or `Function`.
#pragma once

#include <optional>

#include "keel/interop.hpp"

namespace keel::detail {

struct Export {
  Owner elements;
  std::optional<int> cuda_device;  // None for the host.
  bool is_copy = false;
  bool is_read_only = false;
};

/// Read-only memory is shared only with a consumer that `can_be_told_read_only`. Throws what the array's computation
/// met.
Export export_elements(const Value& value, const DlpackOptions& options, bool can_be_told_read_only, Location source);

}  // namespace keel::detail
