// Every function that Keel looks up in libcuda, as a weak symbol that mock_cuda.cpp may replace.
#include "backend/cuda/driver.hpp"

extern "C" CUresult keel_mock_cuda_default(const char* function);

#define KEEL_MOCK_TEXT(name) #name
#define KEEL_MOCK_DEFAULT(name)                                   \
  [[gnu::weak]] CUresult mock_##name() asm(KEEL_MOCK_TEXT(name)); \
  CUresult mock_##name() { return keel_mock_cuda_default(#name); }
KEEL_CUDA_FUNCTIONS(KEEL_MOCK_DEFAULT)
KEEL_CUDA_RECENT_FUNCTIONS(KEEL_MOCK_DEFAULT)
