// A libcuda whose GPU does nothing. It keeps each thread's current context, and aborts at a call that lacks one.
//
// MOCK_CUDA_CAPABILITY gives it a GPU, MOCK_CUDA_VERSION sets its version, and MOCK_CUDA_FAILS makes cuInit fail.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

thread_local CUcontext current = nullptr;

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

int capability() { return setting("MOCK_CUDA_CAPABILITY", 0); }

template <class T, class Value>
CUresult give(T* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" {

CUresult keel_mock_cuda_default(const char* function) {
  if (current != nullptr) return CUDA_SUCCESS;
  std::fprintf(stderr, "%s was called with no current context\n", function);
  std::abort();
}

CUresult cuInit(unsigned /*flags*/) {
  if (setting("MOCK_CUDA_FAILS", 0) != 0) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  return capability() != 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) { return give(version, setting("MOCK_CUDA_VERSION", CUDA_VERSION)); }
CUresult cuGetErrorName(CUresult /*error*/, const char** name) { return give(name, "MOCK_ERROR"); }
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return give(text, "a mock failure"); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int number) { return give(device, number); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) { return give(bytes, 1 << 30); }
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, context); }

// NVRTC looks for the driver's cache of compiled code through this.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return give(context, reinterpret_cast<CUcontext>(0x100));
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(size), "Mock GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(value, capability() / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(value, capability() % 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return give(value, 48 << 10);
    default: return give(value, 1024);
  }
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*which*/, CUfunction /*function*/) {
  *value = 1024;
  return keel_mock_cuda_default(__func__);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t /*bytes*/) {
  *address = 0x1000;
  return keel_mock_cuda_default(__func__);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr /*from*/, std::size_t bytes, CUstream /*stream*/) {
  std::memset(to, 0, bytes);
  return keel_mock_cuda_default(__func__);
}
}
// NOLINTEND(readability-identifier-naming)
