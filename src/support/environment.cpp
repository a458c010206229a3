#include "support/environment.hpp"

#include <algorithm>
#include <cstdlib>

namespace keel::detail {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Keel never sets one
  return value != nullptr ? value : "";
}

std::string normalised(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  std::string result(text.substr(0, text.find_last_not_of(space) + 1));
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

}  // namespace keel::detail
