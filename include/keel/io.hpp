// Arrays from files. Any input file may be gzipped. A bad or missing one is a `FormatError` that names the path and
// the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "keel/array.hpp"

namespace keel {

/// Reads the values of a Futhark data file in order, whether they are text or binary.
///
/// A stored type that converts to `T` without loss is converted; another type or rank is a `FormatError`. A number
/// with no type suffix takes the type asked for, if it fits. A read that fails consumes nothing.
class FutharkReader {
 public:
  explicit FutharkReader(std::filesystem::path path);

  template <class T, std::size_t R = 1>
  Array<T, R> array() {
    static_assert(detail::Primitive<T>, "keel: a Futhark file holds numbers and bools; read each field, then zip them");
    const detail::Values values = next(detail::type_of<T>, R);
    return detail::Access::make<Array<T, R>>(detail::Fields(values));
  }

  template <class T>
  T scalar() {
    return array<T, 0>().at();
  }

  /// Whether only white space and comments are left.
  [[nodiscard]] bool at_end() const;

 private:
  detail::Values next(detail::Type type, std::size_t rank);

  std::filesystem::path path_;
  std::string content_;
  std::size_t position_ = 0;
};

}  // namespace keel
