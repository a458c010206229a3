// What the launchers that call NVIDIA's libraries share.
#pragma once

#include <functional>

#include "backend/cuda/stream.hpp"
#include "runtime/runtime.hpp"
#include "support/shared_library.hpp"

namespace keel::detail::cuda {

/// The loader's own search comes first, and then the toolkit that Keel was built with, which is often not on its path.
/// Throws `NotInstalled` if neither has it. It is never closed, as with the driver.
const SharedLibrary& open_toolkit_library(const std::string& name);

class LibraryLauncher : public runtime::Launcher {
 public:
  /// `library` is a literal.
  LibraryLauncher(std::string_view library, const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream)
      : library_(library), kernel_(kernel), runtime_(runtime), stream_(stream) {}

  [[nodiscard]] std::string describe() const override { return std::string(library_); }

 protected:
  [[nodiscard]] const plan::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const plan::LibraryCall& call() const { return std::get<plan::LibraryCall>(kernel_.skeleton); }
  [[nodiscard]] runtime::Runtime& runtime() const { return runtime_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }

  /// Calls `work` with scratch space from the pool, shows that to the monitor, and counts it as `launches`.
  void launch(std::size_t scratch_bytes, int launches, const std::function<void(void* scratch)>& work) const;

 private:
  std::string_view library_;
  const plan::Kernel& kernel_;
  runtime::Runtime& runtime_;
  const Stream& stream_;
};

void* pointer(const runtime::Invocation& invocation, ir::Id argument);

}  // namespace keel::detail::cuda
