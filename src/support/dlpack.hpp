// DLPack's types, with those that version 1.0 added where the system's header is older. The standard fixes their
// layout.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

#ifndef DLPACK_FLAG_BITMASK_READ_ONLY
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace keel::detail::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only_flag = 1, is_copied_flag = 2;
inline constexpr std::uint8_t bool_code = 6;

}  // namespace keel::detail::dlpack
