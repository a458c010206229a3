// NVRTC, opened at run time. It needs no GPU.
#pragma once

#include <string>
#include <vector>

namespace keel::detail::cuda {

class Compiler {
 public:
  /// For a compute capability such as 90. Throws `DeviceError` if NVRTC is missing or does not know that.
  Compiler(int capability, bool fast_math);

  /// Its version and options.
  [[nodiscard]] std::string identity() const;

  /// Machine code, or PTX for a GPU that is newer than NVRTC.
  [[nodiscard]] std::string compile(const std::string& source) const;

 private:
  bool emits_ptx_ = false;
  std::vector<std::string> options_;
};

}  // namespace keel::detail::cuda
