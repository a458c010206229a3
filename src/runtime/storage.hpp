// The elements of one field of an Array, wherever they are. They never change, so copies on several devices agree.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/ledger.hpp"
#include "runtime/pool.hpp"

namespace keel::detail::runtime {

class Storage {
 public:
  Storage(std::shared_ptr<const void> host, std::int64_t bytes) : bytes_(bytes), host_(std::move(host)) {}

  /// The result of a run. `outcome` is null if it cannot have failed.
  Storage(BufferPtr buffer, std::int64_t bytes, OutcomePtr outcome)
      : bytes_(bytes), home_(std::move(buffer)), outcome_(std::move(outcome)) {}

  // These wait for the run that made it, and throw its failure.
  std::shared_ptr<const void> on_host();
  void read_all(void* to);
  void read_part(void* to, std::int64_t offset, std::int64_t bytes);

  /// Uploads it on first use. Adds its outcome to `unsettled` if the run that made it on this device may yet fail.
  BufferPtr on_device(Pool& pool, std::vector<OutcomePtr>& unsettled);

 private:
  void read(void* to, std::int64_t offset, std::int64_t bytes);

  const std::int64_t bytes_;
  const BufferPtr home_;  // Where it was computed, if it was.
  const OutcomePtr outcome_;

  std::recursive_mutex mutex_;
  std::shared_ptr<const void> host_;
  std::vector<BufferPtr> copies_;
};

using StoragePtr = std::shared_ptr<Storage>;

}  // namespace keel::detail::runtime
