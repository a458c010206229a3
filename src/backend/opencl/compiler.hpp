// The driver's compiler: from OpenCL C to a binary that can be cached, and from that to a program.
#pragma once

#include <string>

#include "backend/opencl/hardware.hpp"
#include "support/compiler_inputs.hpp"

namespace keel::detail::opencl {

class Compiler {
 public:
  /// The hardware and the context outlive the compiler.
  Compiler(const Hardware& hardware, cl_context context, const Config& config);

  /// The device, its driver, the options, and the variables that steer the compilers of known drivers.
  [[nodiscard]] std::string identity() const;

  /// Whether compiling the source may read files of the user's.
  [[nodiscard]] bool reads_files(const std::string& source) const { return may_read_files(source, user_options_); }

  /// Throws a `DeviceError`, which names the feature if the kernel needs one that the device lacks.
  [[nodiscard]] std::string compile(const std::string& source) const;

  [[nodiscard]] Owned<cl_program> load(const std::string& binary) const;

 private:
  void build(cl_program program) const;

  const Hardware& hardware_;
  cl_context context_;
  std::string options_ = "-cl-std=CL1.2 -w";
  std::vector<std::string> user_options_;  // With those that known drivers take from variables.
};

}  // namespace keel::detail::opencl
