// NVRTC, opened at run time. It needs no GPU.
#pragma once

#include <string>
#include <vector>

#include "keel/config.hpp"
#include "support/compiler_inputs.hpp"

namespace keel::detail::cuda {

/// Written as CUDA_VERSION is. Throws `DeviceError` if NVRTC is missing.
int nvrtc_version();

/// Whether NVRTC has the function by which a kernel ends a graph's loop. Another library of the process may have loaded
/// an older NVRTC than the toolkit's.
inline bool can_compile_graph_loops() { return nvrtc_version() >= 12040; }

class Compiler {
 public:
  /// For a compute capability such as 90. Throws `DeviceError` if NVRTC is missing, cannot compile, or does not know
  /// that.
  Compiler(int capability, const Config& config);

  /// Its build and options.
  [[nodiscard]] std::string identity() const;

  /// Whether compiling the source may read files of the user's.
  [[nodiscard]] bool reads_files(const std::string& source) const { return may_read_files(source, user_options_); }

  /// Machine code, or PTX for a GPU that is newer than NVRTC.
  [[nodiscard]] std::string compile(const std::string& source) const;
  [[nodiscard]] std::string compile_to_ptx(const std::string& source) const;

  struct Named {
    std::string binary, symbol;
  };

  /// With the defaults of nvcc rather than Keel's. `name` is a C++ expression for a kernel.
  [[nodiscard]] Named compile_for_user(const std::string& source, const std::string& name,
                                       const std::vector<std::string>& options) const;

 private:
  bool emits_ptx_ = false;
  std::vector<std::string> user_options_, common_options_, skeleton_options_;
};

}  // namespace keel::detail::cuda
