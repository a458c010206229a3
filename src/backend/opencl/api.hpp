// The OpenCL 1.2 API, from the loader that is opened at run time, and owners for its handles.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/shared_library.hpp"

namespace keel::detail::opencl {

// clang-format off
#define KEEL_OPENCL_FUNCTIONS(X)                                                                                    \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                  \
  X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish) X(clCreateBuffer)     \
  X(clReleaseMemObject) X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueCopyBuffer)                       \
  X(clEnqueueFillBuffer) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram)                \
  X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clGetKernelWorkGroupInfo)    \
  X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clReleaseKernel) X(clEnqueueMarkerWithWaitList)                     \
  X(clWaitForEvents) X(clGetEventProfilingInfo) X(clReleaseEvent)
// clang-format on

struct Api {
  KEEL_OPENCL_FUNCTIONS(KEEL_LIBRARY_MEMBER)
};

/// Opens the loader on first use. Throws `DeviceError` if it is missing, or in a child that was forked after that.
const Api& api();

bool is_out_of_memory(cl_int status);

/// Throws a `DeviceError` that says what Keel was `doing`, unless `status` is a success.
void check(cl_int status, std::string_view doing);

/// If not, handles are left to the end of the process; see process.hpp.
bool can_release();

class Release {
 public:
  template <class Handle>
  void operator()(Handle handle) const {
    if (can_release()) release(handle);
  }

 private:
  static void release(cl_context context) { api().clReleaseContext(context); }
  static void release(cl_mem buffer) { api().clReleaseMemObject(buffer); }
  static void release(cl_program program) { api().clReleaseProgram(program); }
  static void release(cl_kernel kernel) { api().clReleaseKernel(kernel); }
  static void release(cl_event event) { api().clReleaseEvent(event); }

  // The work of a released queue would go on where no exit can wait for it.
  static void release(cl_command_queue queue) {
    api().clFinish(queue);
    api().clReleaseCommandQueue(queue);
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a function that gives a handle, and a status through its last parameter.
template <class F, class... Arguments>
auto create(std::string_view doing, F function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(function(arguments..., &status))> made(function(arguments..., &status));
  check(status, doing);
  return made;
}

/// The answer of a `clGet...Info` function, as a number or a string.
template <class T, class F, class... Arguments>
T ask(F function, Arguments... arguments) {
  constexpr std::string_view doing = "answering a query";
  T answer{};
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t size = 0;
    check(function(arguments..., 0, nullptr, &size), doing);
    answer.resize(size);
    check(function(arguments..., size, answer.data(), nullptr), doing);
    answer.erase(answer.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  } else {
    check(function(arguments..., sizeof answer, &answer, nullptr), doing);
  }
  return answer;
}

}  // namespace keel::detail::opencl
