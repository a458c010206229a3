// Large copies between a GPU and ordinary host memory.
//
// The GPU can only reach pinned memory, and the driver passes other memory through it on one thread, at a fifth of the
// link's speed. Here many threads do that, each filling one piece of pinned memory while its other is in flight.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/cuda/stream.hpp"

namespace keel::detail::cuda {

class Copier {
 public:
  /// From here on it repays starting the threads.
  static constexpr std::int64_t min_bytes = 32 << 20;

  explicit Copier(std::shared_ptr<const Stream> stream);
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  ~Copier();

  /// These do not wait for the stream's earlier work, and have ended when they return.
  void upload(CUdeviceptr to, const char* from, std::int64_t bytes);
  void download(char* to, CUdeviceptr from, std::int64_t bytes);

 private:
  class Lane;

  template <class Work>
  void on_all_lanes(const Work& work);

  std::shared_ptr<const Stream> stream_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace keel::detail::cuda
