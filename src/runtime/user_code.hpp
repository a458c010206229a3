// A user's own CUDA kernel, as the device has loaded it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "keel/cuda_kernel.hpp"
#include "runtime/profile/profile.hpp"

namespace keel::detail::runtime {

struct UserSource {
  std::string text, name;
  bool is_ptx = false;
  std::vector<std::string> options{};
};

class UserCode {
 public:
  virtual ~UserCode() = default;

  [[nodiscard]] virtual CudaAttributes attributes() const = 0;
  [[nodiscard]] virtual Footprint footprint(const CudaLaunch& launch) const = 0;

  /// The size of each parameter. Nothing if the driver is too old to say.
  [[nodiscard]] virtual std::optional<std::vector<std::size_t>> parameter_bytes() const = 0;

  virtual void set_cache_preference(CudaCachePreference preference) = 0;

  /// Each of `parameters` points to a value. A launch beyond the device's limits is a `UsageError`.
  virtual void launch(const CudaLaunch& launch, std::span<const void*> parameters) = 0;
};

}  // namespace keel::detail::runtime
