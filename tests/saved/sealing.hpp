// The first line of a saved program, which has the checksum of the rest.
#pragma once

#include <string>

#include "support/hash.hpp"

namespace keel::test {

inline std::string body_of(const std::string& file) { return file.substr(file.find('\n') + 1); }

inline std::string sealed(const std::string& body, int format = 1) {
  return "keel-program " + std::to_string(format) + " " + to_hex(detail::digest(body)) + "\n" + body;
}

}  // namespace keel::test
