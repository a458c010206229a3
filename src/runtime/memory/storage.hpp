// The elements of one field of an Array, wherever they are. They never change, so copies on several devices agree.
//
// The exception is live memory, which other code may change between runs: foreign memory, and what has been exported.
// No copy of that is ever kept.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/errors/error_records.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/ranks/ranks.hpp"
#include "support/forks.hpp"

namespace keel::detail::runtime {

/// How the rows of an array are split among ranks.
struct Blocks {
  std::shared_ptr<Ranks> ranks;
  std::vector<std::int64_t> starts;  // Of each rank's block, and then the number of rows.
};

class Storage {
 public:
  Storage(std::shared_ptr<const void> host, std::int64_t bytes) : bytes_(bytes), host_(std::move(host)) {}

  /// Foreign memory on the host. `owner` may be null.
  Storage(const void* data, std::int64_t bytes, const std::shared_ptr<const void>& owner)
      : bytes_(bytes), foreign_(true), host_(owner, data) {}

  /// The result of a run, or foreign memory on a device. `status` is null if it cannot have failed.
  Storage(BufferPtr buffer, std::int64_t bytes, RunStatusPtr status)
      : bytes_(bytes), foreign_(buffer->is_live()), home_(std::move(buffer)), status_(std::move(status)) {}

  /// An array that is split, of which this rank has `part`. All ranks must then read it together.
  Storage(std::shared_ptr<Storage> part, std::shared_ptr<const Blocks> blocks, std::int64_t row_bytes)
      : bytes_(blocks->starts.back() * row_bytes),
        part_(std::move(part)),
        blocks_(std::move(blocks)),
        makers_(blocks_->ranks),
        serial_(makers_->new_serial()) {}

  /// Null unless it is split.
  [[nodiscard]] const std::shared_ptr<Storage>& part() const { return part_; }
  [[nodiscard]] const std::shared_ptr<const Blocks>& blocks() const { return blocks_; }

  [[nodiscard]] bool is_split_among(const Ranks& ranks) const {
    return blocks_ && blocks_->ranks->has_members_of(ranks);
  }

  /// A number by which those ranks see that they mean the same array: the serial of one that they made together, and
  /// else a hash of the elements.
  [[nodiscard]] std::int64_t fingerprint(const Ranks& ranks);

  /// All those ranks call it for a new array that they have computed together, which spares them the hash.
  void mark_as_common(std::shared_ptr<Ranks> ranks);

  /// For the gathered elements of a split array. The ranks need not call it together, so it gives no serial.
  void mark_as_copy_of(const Storage& split) { makers_ = split.makers_; }

  /// The ranks that are known to have this same array, without asking them: those that made it together, unless it has
  /// been written to since. Otherwise null.
  [[nodiscard]] const Ranks* common_to();

  /// To save a split array is a `UsageError`. Usually one rank writes a file, and it would wait for the others for
  /// ever.
  void check_can_save() const;

  /// Whether the user has it as one rank's part of an array. A program of all ranks would take it to be the same on
  /// each.
  [[nodiscard]] bool differs_among_ranks() const { return differs_among_ranks_; }
  void mark_as_differing() { differs_among_ranks_ = true; }

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] const BufferPtr& home() const { return home_; }

  [[nodiscard]] bool is_foreign() const { return foreign_; }

  /// Whether it is foreign memory that its owner lets nobody write.
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  void mark_as_read_only() { read_only_ = true; }

  /// Lets other code write to the elements from now on. It declines if anything but `storage` and earlier exports holds
  /// them, or if they are not at one address on the host or a CUDA GPU.
  [[nodiscard]] static bool make_live(const std::shared_ptr<Storage>& storage);

  /// Where the elements first were, on the host or a device. For comparing only.
  [[nodiscard]] const void* origin() const;

  /// Throws the failure of the run that made it. It waits only if that run may yet fail.
  void check() {
    if (status_) status_->check();
  }

  // These wait for the run that made it, and throw its failure.
  std::shared_ptr<const void> on_host();
  std::shared_ptr<const void> unchanging_on_host();
  std::shared_ptr<const void> copy_to_host();
  void read_all(void* to);
  void read_part(void* to, std::int64_t offset, std::int64_t bytes);

  /// Uploads it on first use. Adds its status to `unsettled` if the run that made it on this device may yet fail.
  BufferPtr on_device(Pool& pool, std::vector<RunStatusPtr>& unsettled);

 private:
  std::int64_t hash_elements();

  [[nodiscard]] bool is_live() const { return foreign_ || exported_; }
  void read(void* to, std::int64_t offset, std::int64_t bytes);
  void read_blocks(char* to, std::int64_t offset, std::int64_t bytes);

  const std::int64_t bytes_;
  const bool foreign_ = false;
  const BufferPtr home_;  // Where it was computed, if it was.
  const RunStatusPtr status_;
  const std::shared_ptr<Storage> part_;
  const std::shared_ptr<const Blocks> blocks_;
  std::shared_ptr<Ranks> makers_;  // Null unless ranks made it together.
  std::optional<std::int64_t> serial_;

  std::atomic<bool> differs_among_ranks_ = false;
  std::atomic<bool> read_only_ = false, exported_ = false;
  Mutex mutex_;
  std::shared_ptr<const void> host_;
  std::vector<BufferPtr> copies_;
  std::optional<std::int64_t> hash_;
};

using StoragePtr = std::shared_ptr<Storage>;

}  // namespace keel::detail::runtime
