#include "backend/cuda/compiler.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "backend/cuda/library.hpp"
#include "keel/error.hpp"
#include "support/environment.hpp"
#include "support/shared_library.hpp"
#include "support/utility.hpp"

namespace keel::detail::cuda {
namespace {

// clang-format off
#define KEEL_NVRTC_FUNCTIONS(X)                                                                                 \
  X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)                 \
  X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize)                 \
  X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)             \
  X(nvrtcAddNameExpression) X(nvrtcGetLoweredName)
// clang-format on

struct Nvrtc {
  KEEL_NVRTC_FUNCTIONS(KEEL_LIBRARY_MEMBER)
};

const SharedLibrary& nvrtc_library() {
  try {
    static const SharedLibrary& opened = open_toolkit_library(fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000));
    return opened;
  } catch (const NotInstalled& absence) {
    throw DeviceError(
        fmt::format("CUDA needs NVRTC, and {}", absence.what()));  // With a GPU there, this is worth a warning.
  }
}

const Nvrtc& nvrtc() {
  static const Nvrtc opened = [] {
    const SharedLibrary& library = nvrtc_library();
    Nvrtc api;
    KEEL_NVRTC_FUNCTIONS(KEEL_LIBRARY_BIND)
    return api;
  }();
  return opened;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw DeviceError(fmt::format("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result)));
}

/// The updates of a toolkit mend its compiler, and `nvrtcVersion` does not tell them apart.
const std::string& nvrtc_build() {
  static const auto* const stamp = new std::string(build_stamp(nvrtc_library().path()));
  return *stamp;
}

class Program {
 public:
  Program(const std::string& source, const char* file) {
    check(nvrtc().nvrtcCreateProgram(&handle_, source.c_str(), file, 0, nullptr, nullptr));
  }

  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc().nvrtcDestroyProgram(&handle_); }

  [[nodiscard]] nvrtcProgram handle() const { return handle_; }

  [[nodiscard]] std::string compile(const std::vector<std::string>& options, bool to_ptx) const {
    const Nvrtc& api = nvrtc();
    const auto texts = collect(options, [](const std::string& option) { return option.c_str(); });
    if (api.nvrtcCompileProgram(handle_, static_cast<int>(texts.size()), texts.data()) != NVRTC_SUCCESS) {
      throw DeviceError(fmt::format("NVRTC could not compile a kernel:\n{}",
                                    fetch_text(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)));
    }
    return to_ptx ? fetch_text(api.nvrtcGetPTXSize, api.nvrtcGetPTX) : fetch(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  }

 private:
  using GetSize = nvrtcResult (*)(nvrtcProgram, std::size_t*);
  using Get = nvrtcResult (*)(nvrtcProgram, char*);

  [[nodiscard]] std::string fetch(GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(handle_, &size));
    std::string bytes(size, '\0');
    check(get(handle_, bytes.data()));
    return bytes;
  }

  [[nodiscard]] std::string fetch_text(GetSize get_size, Get get) const {
    std::string text = fetch(get_size, get);
    if (text.ends_with('\0')) text.pop_back();
    return text;
  }

  nvrtcProgram handle_ = nullptr;
};

/// At its first compile NVRTC asks the loader for a second library, by a name with no folder. That fails if NVRTC is
/// off the loader's path, unless the library is loaded already. Throws `DeviceError` if NVRTC is left unable to
/// compile.
void load_builtins() {
  // The library stays loaded for ever. The unread pointer must stay too, or leak checkers would report it.
  [[gnu::used]] static const auto* const builtins = []() -> const SharedLibrary* {
    const int version = nvrtc_version();
    const std::filesystem::path beside =
        std::filesystem::path(nvrtc_library().path())
            .replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", version / 1000, version % 1000 / 10));
    if (std::filesystem::exists(beside)) return new SharedLibrary(beside);
    static_cast<void>(Program("", "empty.cu").compile({}, true));  // It may find one elsewhere, or need none.
    return nullptr;
  }();
}

}  // namespace

int nvrtc_version() {
  int major = 0;
  int minor = 0;
  check(nvrtc().nvrtcVersion(&major, &minor));
  return 1000 * major + 10 * minor;
}

Compiler::Compiler(int capability, const Config& config) : user_options_(config.nvrtc_options) {
  load_builtins();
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
  common_options_ = {fmt::format("--gpu-architecture={}_{}", emits_ptx_ ? "compute" : "sm", nearest)};
  if (config.fast_math) common_options_.emplace_back("--use_fast_math");
  extend(common_options_, config.nvrtc_options);

  skeleton_options_ = {"--std=c++17", "--disable-warnings"};
  if (!config.fast_math) skeleton_options_.emplace_back("--fmad=false");
  extend(skeleton_options_, common_options_);  // Of two options, the later counts.
}

std::string Compiler::identity() const {
  return fmt::format("NVRTC {} {}\n{}", nvrtc_version(), nvrtc_build(), fmt::join(skeleton_options_, "\n"));
}

std::string Compiler::compile(const std::string& source) const {
  return Program(source, "keel.cu").compile(skeleton_options_, emits_ptx_);
}

std::string Compiler::compile_to_ptx(const std::string& source) const {
  return Program(source, "keel.cu").compile(skeleton_options_, true);
}

Compiler::Named Compiler::compile_for_user(const std::string& source, const std::string& name,
                                           const std::vector<std::string>& options) const {
  const Program program(source, "source.cu");
  check(nvrtc().nvrtcAddNameExpression(program.handle(), name.c_str()));
  std::string binary = program.compile(joined(common_options_, options), emits_ptx_);
  const char* symbol = nullptr;
  check(nvrtc().nvrtcGetLoweredName(program.handle(), name.c_str(), &symbol));
  return {std::move(binary), symbol};
}

}  // namespace keel::detail::cuda
