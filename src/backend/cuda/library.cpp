#include "backend/cuda/library.hpp"

#include <fmt/format.h>

#include <bit>
#include <filesystem>

#include "support/log.hpp"

namespace keel::detail::cuda {

const SharedLibrary& open_toolkit_library(const std::string& name) {
  try {
    return *new SharedLibrary(name);
  } catch (const NotInstalled&) {
    const std::string in_toolkit = KEEL_CUDA_LIBRARY_DIR "/" + name;
    if (std::filesystem::exists(in_toolkit)) return *new SharedLibrary(in_toolkit);
    throw NotInstalled(fmt::format("there is no {}; install it, or add its folder to LD_LIBRARY_PATH", name));
  }
}

void warn_of_absence(const DeviceError& error, std::string_view loss) {
  warn_once(fmt::format("{} are slower, since {}", loss, error.what()));
}

void LibraryLauncher::launch(std::size_t scratch_bytes, int launches,
                             const std::function<void(void* scratch)>& work) const {
  const runtime::BufferPtr scratch = runtime_.pool().allocate(static_cast<std::int64_t>(scratch_bytes), kernel_.source);
  const auto run = [&] { work(std::bit_cast<void*>(scratch->address())); };
  if (runtime::Monitor* const monitor = runtime_.monitor()) {
    monitor->launch(fmt::format("{}, which chooses its own launches", library_), run,
                    [] { return runtime::Footprint{}; });
  } else {
    run();
  }
  runtime_.count_launches(launches);
}

void* pointer(const runtime::Invocation& invocation, ir::Id argument) {
  return std::bit_cast<void*>(invocation.arguments[argument].word);
}

}  // namespace keel::detail::cuda
