#include "support/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace keel::detail {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Keel never sets one
  return value != nullptr ? value : "";
}

std::string variables_starting(std::initializer_list<std::string_view> beginnings) {
  std::set<std::string_view> lines;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const std::string_view line = *variable;
    if (std::ranges::any_of(beginnings, [&](std::string_view start) { return line.starts_with(start); }))
      lines.insert(line);
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string build_stamp(const std::string& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? fmt::format("{} {}", status.st_size, status.st_mtime) : "";
}

}  // namespace keel::detail
