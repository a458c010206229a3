// A libOpenCL whose GPUs do nothing. MOCK_OPENCL_GPUS has the extensions of each, with commas between the GPUs.
//
// Like a driver that compiles at a launch, it makes a static object then, and aborts if work is queued when that is
// destroyed.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <vector>

#include "backend/opencl/api.hpp"

namespace {

std::atomic<bool> has_queued_work = false;

struct Compiler {
  ~Compiler() {
    if (has_queued_work) std::abort();
  }
};

std::vector<std::string> gpus() {
  const char* text = std::getenv("MOCK_OPENCL_GPUS");
  std::istringstream list(text != nullptr ? text : "");
  std::vector<std::string> all;
  for (std::string extensions; std::getline(list, extensions, ',');) all.push_back(extensions);
  return all;
}

/// Handles count from 0.
template <class Id>
cl_int give_ids(std::size_t count, Id* ids, cl_uint* given) {
  if (given != nullptr) *given = static_cast<cl_uint>(count);
  for (std::size_t k = 0; ids != nullptr && k < count; ++k) ids[k] = reinterpret_cast<Id>(k);
  return CL_SUCCESS;
}

cl_int give_text(const std::string& text, void* place, std::size_t* size) {
  if (size != nullptr) *size = text.size() + 1;
  if (place != nullptr) std::memcpy(place, text.c_str(), text.size() + 1);
  return CL_SUCCESS;
}

cl_int give_number(cl_ulong number, void* place, std::size_t size) {
  std::memcpy(place, &number, size);
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names
cl_int clGetPlatformIDs(cl_uint /*room*/, cl_platform_id* ids, cl_uint* count) {
  return give_ids(gpus().empty() ? 0 : 1, ids, count);
}

cl_int clGetDeviceIDs(cl_platform_id /*platform*/, cl_device_type /*type*/, cl_uint /*room*/, cl_device_id* ids,
                      cl_uint* count) {
  return give_ids(gpus().size(), ids, count);
}

cl_int clGetPlatformInfo(cl_platform_id /*platform*/, cl_platform_info /*which*/, std::size_t /*room*/, void* place,
                         std::size_t* size) {
  return give_text("Mock", place, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info which, std::size_t room, void* place, std::size_t* size) {
  switch (which) {
    case CL_DEVICE_NAME:
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION: return give_text("Mock", place, size);
    case CL_DEVICE_OPENCL_C_VERSION: return give_text("OpenCL C 1.2", place, size);
    case CL_DEVICE_PROFILE: return give_text("FULL_PROFILE", place, size);
    case CL_DEVICE_EXTENSIONS: return give_text(gpus().at(reinterpret_cast<std::size_t>(device)), place, size);
    case CL_DEVICE_TYPE: return give_number(CL_DEVICE_TYPE_GPU, place, room);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return give_number(1, place, room);
    default: return give_number(1 << 20, place, room);
  }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel /*kernel*/, cl_device_id /*device*/, cl_kernel_work_group_info /*which*/,
                                std::size_t room, void* place, std::size_t* /*size*/) {
  return give_number(256, place, room);
}

cl_command_queue clCreateCommandQueue(cl_context /*context*/, cl_device_id /*device*/,
                                      cl_command_queue_properties /*properties*/, cl_int* /*status*/) {
  return reinterpret_cast<cl_command_queue>(1);
}

// Keel flushes after each launch.
cl_int clFlush(cl_command_queue /*queue*/) {
  static const Compiler compiler;
  has_queued_work = true;
  return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue /*queue*/) {
  has_queued_work = false;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
