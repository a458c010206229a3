#include "backend/cuda/compiler.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "keel/error.hpp"
#include "support/shared_library.hpp"
#include "support/utility.hpp"

namespace keel::detail::cuda {
namespace {

// clang-format off
#define KEEL_NVRTC_FUNCTIONS(X)                                                                                 \
  X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)                 \
  X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize)                 \
  X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

struct Nvrtc {
#define KEEL_NVRTC_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  KEEL_NVRTC_FUNCTIONS(KEEL_NVRTC_MEMBER)
};

/// The loader's own search comes first, and then the toolkit that Keel was built with, which is often not on its path.
SharedLibrary open_library() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  try {
    return SharedLibrary(name);
  } catch (const DeviceError&) {
    return SharedLibrary(KEEL_CUDA_LIBRARY_DIR "/" + name);
  }
}

const Nvrtc& nvrtc() {
  static const Nvrtc opened = [] {
    static const auto* const library = new SharedLibrary(open_library());  // Never closed, as with the driver.
    Nvrtc api;
#define KEEL_NVRTC_BIND(name) library->bind(api.name, #name);
    KEEL_NVRTC_FUNCTIONS(KEEL_NVRTC_BIND)
    return api;
  }();
  return opened;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw DeviceError(fmt::format("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result)));
}

template <class GetSize, class Get>
std::string fetch(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

}  // namespace

Compiler::Compiler(int capability, bool fast_math) {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(static_cast<std::size_t>(count));
  check(nvrtc().nvrtcGetSupportedArchs(known.data()));
  // Before Volta, the threads of a warp cannot wait for each other.
  if (const int least = std::max(known.front(), 70); capability < least) {
    throw DeviceError(
        fmt::format("this GPU has compute capability {}, and with this NVRTC Keel needs {}", capability, least));
  }
  const int nearest = *std::prev(std::ranges::upper_bound(known, capability));
  emits_ptx_ = nearest != capability;
  options_ = {fmt::format("--gpu-architecture={}_{}", emits_ptx_ ? "compute" : "sm", nearest), "--std=c++17",
              "--disable-warnings", fast_math ? "--use_fast_math" : "--fmad=false"};
}

std::string Compiler::identity() const {
  int major = 0;
  int minor = 0;
  check(nvrtc().nvrtcVersion(&major, &minor));
  return fmt::format("NVRTC {}.{} {}", major, minor, fmt::join(options_, " "));
}

std::string Compiler::compile(const std::string& source) const {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  check(api.nvrtcCreateProgram(&program, source.c_str(), "keel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program, api.nvrtcDestroyProgram);
  const auto options = collect(options_, [](const std::string& option) { return option.c_str(); });
  if (api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    throw DeviceError(fmt::format("NVRTC could not compile a kernel:\n{}",
                                  fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog).c_str()));
  }
  return emits_ptx_ ? fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX)
                    : fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
}

}  // namespace keel::detail::cuda
