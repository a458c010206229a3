// How a context is set up, and what it can say about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

namespace keel {

/// The same type as `cudaStream_t` and `CUstream`. Null is CUDA's default stream.
using CudaStream = CUstream_st*;

/// Each setting but `cuda_stream` has a variable, such as KEEL_MEMORY_LIMIT for `memory_limit`, which gives what is
/// left unset here. A value that cannot be used is a `UsageError`.
struct Config {
  /// `cuda`, `opencl`, `cpu` or `interpreter`, optionally followed by `:1` or `:part of a name`. If empty, it is the
  /// best device present.
  std::string device{};

  /// Allows contraction and approximate instructions.
  bool fast_math = false;

  /// Makes colliding scatters repeat bit for bit; without `combine`, the last value wins.
  bool deterministic = false;

  /// Choices to force, by name, such as `{{"scan", "multi_pass"}}`; docs/running.md lists them.
  std::map<std::string, std::string> strategies{};

  /// How many threads the `cpu` device uses. At 0, the variable OMP_NUM_THREADS decides, or else the cores that
  /// the process may use, within its container's quota.
  /// No result depends on it.
  int threads = 0;

  /// Launch decisions, by name or by class, such as `{{"fold.group_size", 512}, {"group_size", 128}}`. A name counts
  /// before its class. `Context::sizes` lists them.
  std::map<std::string, std::int64_t> sizes{};

  /// A file with the sizes that are not set above, as `load_tuning` reads it.
  std::filesystem::path tuning_file{};

  /// The caller's stream, for the context to do all its work on. It must outlive the context and its Functions. If
  /// unset, the context has a stream of its own. On any device but `cuda` it is a `UsageError`.
  std::optional<CudaStream> cuda_stream{};

  /// The most bytes of device memory that the context holds, in use or kept for reuse. At 0 there is no cap.
  std::int64_t memory_limit = 0;

  /// Logs each compile, allocation, copy and launch.
  bool log = false;

  /// Where the log is appended, in place of standard error.
  std::filesystem::path log_file{};

  /// Waits after each launch and copy, and logs its time. A fault of the device then names the kernel that caused it.
  bool debugging = false;

  /// Times each launch and copy on the device, for `Context::report`.
  bool profile = false;

  /// The passes after which the program goes to the log, or `all`; docs/profiling.md lists them.
  std::vector<std::string> dump_ir{};

  /// Further options for the compiler of each back end.
  std::vector<std::string> nvrtc_options{};
  std::vector<std::string> opencl_options{};
  std::vector<std::string> cxx_options{};

  /// Folders that get each kernel's source, and its binary, which on CUDA is PTX. No file is overwritten.
  std::filesystem::path dump_source{};
  std::filesystem::path dump_binary{};

  /// Folders of such files, perhaps edited, to use in place of the kernels that they came from.
  std::filesystem::path load_source{};
  std::filesystem::path load_binary{};
};

struct DeviceInfo {
  /// What to give `Config::device` for this device, such as `cuda:0`.
  std::string id;
  std::string backend;
  std::string name;
  std::int64_t memory_bytes = 0;
  bool is_gpu = false;

  /// Whether arithmetic is IEEE, with subnormal numbers and correctly rounded division and square root.
  bool exact_rounding = true;

  /// The name of an OpenCL device's platform.
  std::string platform{};
};

/// The devices present, best first.
std::vector<DeviceInfo> devices();

struct Stats {
  /// Kernels that were in no cache.
  std::int64_t kernels_compiled = 0;
  std::int64_t kernels_launched = 0;

  /// Device memory that arrays and scratch space hold now, and the most they have held.
  std::int64_t bytes_in_use = 0;
  std::int64_t peak_bytes = 0;
};

/// The forms of `Context::report`. A timeline is in the Trace Event format, which Perfetto opens.
enum class ReportFormat : std::uint8_t { table, json, timeline };

}  // namespace keel
