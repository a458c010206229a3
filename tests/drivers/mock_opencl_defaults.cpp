// Every function that Keel looks up in libOpenCL, as a weak symbol that mock_opencl.cpp may replace. Each gives 0,
// which is a success or a null handle.
#include <cstdint>

#include "backend/opencl/api.hpp"

#define KEEL_MOCK_DEFAULT(name)                         \
  [[gnu::weak]] std::intptr_t mock_##name() asm(#name); \
  std::intptr_t mock_##name() { return 0; }
KEEL_OPENCL_FUNCTIONS(KEEL_MOCK_DEFAULT)
