#include "support/environment.hpp"

#include <cstdlib>

namespace keel::detail {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Keel never sets one
  return value != nullptr ? value : "";
}

}  // namespace keel::detail
