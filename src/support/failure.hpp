// Throwing Keel's errors. The user's mistakes carry the user's line; Keel's own bugs say that they are Keel's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "keel/detail/location.hpp"
#include "keel/error.hpp"

namespace keel::detail {

/// The errors that a running program can meet.
enum class ErrorKind : std::uint8_t { usage, shape, index, arithmetic, requirement, out_of_memory };

/// `main.cpp:12`, or nothing for an unknown place.
std::string to_string(Location source);

[[noreturn]] void fail(ErrorKind kind, Location source, std::string_view message);

/// One of Keel's own invariants does not hold.
class Bug : public Error {
 public:
  Bug(std::string_view cause, Location where);
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

[[noreturn]] void fail_internally(std::string_view what, Location where = here());

/// Checks one of Keel's own invariants.
inline void ensure(bool holds, std::string_view what, Location where = here()) {
  if (!holds) fail_internally(what, where);
}

}  // namespace keel::detail
