#include "backend/cuda/ranges.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

namespace keel::detail::cuda {
namespace {

class NamedLauncher final : public runtime::Launcher {
 public:
  NamedLauncher(std::string name, runtime::LauncherPtr launcher)
      : name_(std::move(name)), launcher_(std::move(launcher)) {}

  void run(const runtime::Invocation& invocation) override {
    const Range range(name_);
    launcher_->run(invocation);
  }

  [[nodiscard]] std::int64_t rounds_to_take(const runtime::Invocation& offer) const override {
    return launcher_->rounds_to_take(offer);
  }

  [[nodiscard]] std::string describe() const override { return launcher_->describe(); }

 private:
  std::string name_;
  runtime::LauncherPtr launcher_;
};

}  // namespace

Range::Range(const std::string& name) { nvtxRangePushA(name.c_str()); }
Range::~Range() { nvtxRangePop(); }

runtime::LauncherPtr in_named_range(const plan::Kernel& kernel, runtime::LauncherPtr launcher) {
  return std::make_unique<NamedLauncher>(fmt::format("{} {}", kernel.name(), to_string(kernel.source)),
                                         std::move(launcher));
}

}  // namespace keel::detail::cuda
