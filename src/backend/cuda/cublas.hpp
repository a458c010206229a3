// Matrix products on cuBLASLt, which is opened when a plan first wants it.
#pragma once

#include "backend/cuda/library.hpp"

namespace keel::detail::cuda {

/// The library's state for one stream.
class Cublas {
 public:
  /// With `fast_math`, `float`s may be multiplied as TF32.
  Cublas(std::shared_ptr<const Stream> stream, const Config& config);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  [[nodiscard]] bool offers(const ir::Product& product) const;
  runtime::LauncherPtr make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace keel::detail::cuda
