// How a context is set up, and what it can say about itself.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

namespace keel {

/// The same type as `cudaStream_t` and `CUstream`. Null is CUDA's default stream.
using CudaStream = CUstream_st*;

struct Config {
  /// `cuda`, `opencl`, `cpu` or `interpreter`, optionally followed by `:1` or `:part of a name`. If empty, the
  /// variable KEEL_DEVICE decides, or else the best device present.
  std::string device{};

  /// Allows contraction and approximate instructions.
  bool fast_math = false;

  /// Makes colliding scatters repeat bit for bit; without `combine`, the last value wins.
  bool deterministic = false;

  /// Choices to force, by name, such as `{{"scan", "multi_pass"}}`; docs/running.md lists them. The variable
  /// KEEL_STRATEGIES, as in `scan=multi_pass,fold=skeleton`, gives those that are not set here.
  std::map<std::string, std::string> strategies{};

  /// How many threads the `cpu` device uses. At 0, the variable OMP_NUM_THREADS decides, or else the number of cores.
  /// No result depends on it.
  int threads = 0;

  /// Thresholds that choose between versions of a kernel, by name, such as `{{"nested_outer", 4096}}`; docs/running.md
  /// lists them. The variable KEEL_SIZES, as in `nested_outer=4096`, gives those that are not set here.
  std::map<std::string, std::int64_t> sizes{};

  /// The caller's stream, for the context to do all its work on. It must outlive the context and its Functions. If
  /// unset, the context has a stream of its own. On any device but `cuda` it is a `UsageError`.
  std::optional<CudaStream> cuda_stream{};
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

}  // namespace keel
