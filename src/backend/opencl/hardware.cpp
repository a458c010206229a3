#include "backend/opencl/hardware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "support/shared_library.hpp"

namespace keel::detail::opencl {
namespace {

/// Larger groups gain little, and drivers often refuse them for a kernel once it is compiled.
constexpr std::size_t max_threads = 256;

/// What the tilings are made for. A CPU offers far more, which would only push the data out of its cache.
constexpr std::int64_t max_shared_bytes = 48 << 10;

/// Drivers keep a little local memory for themselves.
constexpr std::int64_t reserved_shared_bytes = 256;

/// What one of the `clGet...IDs` functions lists. They report an empty list as a failure.
template <class Id, class F, class... Arguments>
std::vector<Id> list_ids(F function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check(function(arguments..., count, ids.data(), nullptr), "listing devices");
  return ids;
}

template <class T>
T property(cl_device_id device, cl_device_info which) {
  return ask<T>(api().clGetDeviceInfo, device, which);
}

bool has_extension(cl_device_id device, std::string_view name) {
  return property<std::string>(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

bool is_usable(cl_device_id device) {
  return property<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0 &&
         property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != 0 &&
         property<std::string>(device, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2" &&
         (property<std::string>(device, CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
          has_extension(device, "cles_khr_int64"));
}

/// A group lies along the first dimension, which has a limit of its own.
int threads_of(cl_device_id device) {
  std::vector<std::size_t> sides(property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(api().clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides.size() * sizeof sides[0], sides.data(),
                              nullptr),
        "answering a query");
  return static_cast<int>(
      std::min({property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides[0], max_threads}));
}

Hardware describe(cl_platform_id platform, cl_device_id device, std::size_t number) {
  const auto bytes = [&](cl_device_info which) { return static_cast<std::int64_t>(property<cl_ulong>(device, which)); };
  const auto platform_name = ask<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const auto floats = property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  const bool rounds_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  const bool has_doubles = has_extension(device, "cl_khr_fp64");
  const bool has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics");
  return {
      .platform = platform,
      .id = device,
      .info = {.id = fmt::format("opencl:{}", number),
               .backend = "opencl",
               .name = fmt::format("{} on {}", property<std::string>(device, CL_DEVICE_NAME), platform_name),
               .memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
               .is_gpu = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
               .exact_rounding = rounds_division && (floats & CL_FP_DENORM) != 0,
               .platform = platform_name},
      .limits = {.processors = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
                 .max_threads = threads_of(device),
                 .shared_bytes = std::min(bytes(CL_DEVICE_LOCAL_MEM_SIZE) - reserved_shared_bytes, max_shared_bytes),
                 .parameter_bytes = static_cast<int>(
                     std::min<std::size_t>(property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE), 1 << 20)),
                 .has_wide_numbers = has_doubles && has_wide_atomics},
      .driver_version = fmt::format(
          "{} {} {}", ask<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
          property<std::string>(device, CL_DEVICE_VERSION), property<std::string>(device, CL_DRIVER_VERSION)),
      .largest_buffer = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .rounds_division = rounds_division,
      .has_doubles = has_doubles,
      .has_wide_atomics = has_wide_atomics,
      .has_ptx_atomics = has_extension(device, "cl_nv_device_attribute_query") &&
                         property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 6};
}

/// Or else why there is none.
std::variant<std::vector<Hardware>, NotInstalled> find_hardware() {
  const auto platforms = list_ids<cl_platform_id>(api().clGetPlatformIDs);
  if (platforms.empty()) return NotInstalled("no OpenCL driver is installed");
  std::vector<Hardware> found;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : list_ids<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (is_usable(device)) found.push_back(describe(platform, device, found.size()));
    }
  }
  if (found.empty())
    return NotInstalled("no OpenCL driver has a device that compiles OpenCL C 1.2 with 64-bit integers");
  return found;
}

}  // namespace

const std::vector<Hardware>& hardware() {
  // Asked once, because some drivers cannot start on two threads at a time. Static objects may use it to the very end.
  static const auto* const found = new auto(find_hardware());
  if (const auto* absence = std::get_if<NotInstalled>(found)) throw NotInstalled(*absence);
  return std::get<std::vector<Hardware>>(*found);
}

std::string missing_features(const Hardware& hardware) {
  if (hardware.has_doubles) return hardware.has_wide_atomics ? "" : "64-bit atomics";
  return hardware.has_wide_atomics ? "doubles" : "doubles or 64-bit atomics";
}

}  // namespace keel::detail::opencl
