#include "runtime/executor.hpp"

#include "runtime/frame.hpp"

namespace keel::detail::runtime {

Executor::Executor(plan::Plan plan, Runtime& runtime)
    : Executor(std::make_shared<const plan::Plan>(std::move(plan)), runtime) {}

Executor::Executor(std::shared_ptr<const plan::Plan> plan, Runtime& runtime)
    : plan_(std::move(plan)), runtime_(&runtime) {
  for (const plan::Kernel& kernel : plan_->kernels) {
    kernels_.push_back({runtime.device().make_launcher(kernel, runtime),
                        &runtime.runs_of({to_string(kernel.source), std::string(kernel.name())})});
  }
}

std::vector<Result> Executor::run(std::span<const Argument> arguments, std::span<const Destination> destinations) {
  if (!std::exchange(has_run_, true) && plan_->kernels.size() > 1 && !runtime_->options().forces("compile", "serial")) {
    Executor understudy(plan_, *runtime_);  // Its launchers are left holding no real code.
    runtime_->compile_ahead([&] { Frame(understudy, {}).rehearse(arguments); });
  }
  return Frame(*this, destinations).run(arguments);
}

std::string Executor::explain() const {
  return plan::to_string(*plan_, [&](std::size_t kernel) { return kernels_[kernel].launcher->describe(); });
}

}  // namespace keel::detail::runtime
