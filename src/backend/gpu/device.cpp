#include "backend/gpu/device.hpp"

#include "backend/gpu/launchers.hpp"

namespace keel::detail::gpu {

std::unique_ptr<runtime::Launcher> Device::make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) {
  return std::visit(
      [&](const auto& skeleton) {
        return gpu::make_launcher({kernel, runtime, *this}, skeleton);
      },
      kernel.skeleton);
}

}  // namespace keel::detail::gpu
