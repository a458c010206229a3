#include "backend/cuda/library.hpp"

#include <fmt/format.h>

#include <bit>
#include <filesystem>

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

void LibraryLauncher::launch(std::size_t scratch_bytes, int launches,
                             const std::function<void(void* scratch)>& work) const {
  const runtime::BufferPtr scratch = runtime_.pool().allocate(static_cast<std::int64_t>(scratch_bytes), kernel_.source);
  runtime_.launch_library(library_, launches, [&] { work(std::bit_cast<void*>(scratch->address())); });
}

void* pointer(const runtime::Invocation& invocation, ir::Id argument) {
  return std::bit_cast<void*>(invocation.arguments[argument].word);
}

}  // namespace keel::detail::cuda
