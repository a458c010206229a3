// The system's C++ compiler, which turns a kernel's source into a shared library.
#pragma once

#include <string>
#include <vector>

#include "keel/config.hpp"
#include "support/compiler_inputs.hpp"

namespace keel::detail::cpu {

class Compiler {
 public:
  /// Takes the one that KEEL_CXX names, or else the first of c++, g++ and clang++. If there is none that runs, throws a
  /// `DeviceError` that says what to do.
  explicit Compiler(const Config& config);

  /// Its build, its options, the variables that it heeds and the processor that it compiles for.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Whether compiling the source may read files of the user's.
  [[nodiscard]] bool reads_files(const std::string& source) const { return may_read_files(source, user_options_); }

  /// Whether loops can call this function of the C library, such as `expf`, on vectors.
  [[nodiscard]] bool has_vector_form(const std::string& function) const;

  /// The bytes of the library.
  [[nodiscard]] std::string compile(const std::string& source) const;

 private:
  std::vector<std::string> command_, user_options_;
  std::string identity_;
  bool is_clang_ = false;
};

/// What the processor calls itself.
std::string processor_name();

}  // namespace keel::detail::cpu
