// Failures on the device, which happen after `run` has returned.
//
// Each run that may fail gets a record of its own in device memory, and its results hold a `RunStatus`. The table
// reads all outstanding records at once, when some result is read or the records run out, so that a run itself costs
// no copy and no wait.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/memory/pool.hpp"
#include "support/forks.hpp"

namespace keel::detail::runtime {

class ErrorRecords;

/// Whether a run, and the runs it took its inputs from, went well.
class RunStatus {
 public:
  /// Waits if that is not yet known, and throws the first failure.
  void check();

  /// Throws a failure that is already known. Otherwise, whether one may still come.
  bool check_without_waiting();

 private:
  friend ErrorRecords;

  /// Counted from 1. The system's id would pass from a thread that has ended to a later one.
  static std::uint64_t this_thread();

  struct Failure {
    std::exception_ptr error;
    std::uint64_t thread = 0;
    bool reported = false;
    std::uint32_t process = 0;
  };

  std::shared_ptr<ErrorRecords> error_records_;
  std::optional<std::size_t> record_;
  std::shared_ptr<const std::vector<ir::Site>> sites_;
  std::vector<std::shared_ptr<RunStatus>> inputs_;
  std::uint64_t thread_ = this_thread();
  std::uint32_t process_ = fork_depth();
  bool settled_ = false;
  std::shared_ptr<Failure> failure_;
};

using RunStatusPtr = std::shared_ptr<RunStatus>;

class ErrorRecords : public std::enable_shared_from_this<ErrorRecords> {
 public:
  /// As in kernels/prelude/failure.h.
  static constexpr std::size_t record_words = 2 + ir::max_shown;

  explicit ErrorRecords(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}
  ErrorRecords(const ErrorRecords&) = delete;
  ErrorRecords& operator=(const ErrorRecords&) = delete;
  ~ErrorRecords() { warn_of_unread(); }

  /// The status of a run that is about to start, and that has a record if it has `sites`. One run is open at a time.
  RunStatusPtr open(std::shared_ptr<const std::vector<ir::Site>> sites, std::vector<RunStatusPtr> inputs);

  /// Waits for the open run's work so far, and throws its first failure or that of an input.
  void check_open(const RunStatus& status);

  /// The run has queued all its work. If it was `abandoned` for an error, nothing more is reported of it.
  void close(const RunStatusPtr& status, bool abandoned);

  /// For the `launch`-th kernel of a run, counted from 1, whose sites start at `first_site`.
  [[nodiscard]] static ir::Word record_key(const RunStatus& status, std::size_t first_site, std::uint32_t launch);
  [[nodiscard]] Address records() const { return records_->address(); }

  /// For a device whose addresses are pointers.
  [[nodiscard]] Address record_of(const RunStatus& status) const;

  /// Settles everything, and throws the calling thread's oldest failure that nothing has reported.
  void report();
  void settle();

  /// Says on standard error if any run of this process has failed, and nothing has thrown its error.
  void warn_of_unread() noexcept;

 private:
  friend RunStatus;

  std::size_t take_record();
  void forget_failures();
  void settle_locked();

  std::shared_ptr<Pool> pool_;
  Mutex mutex_;
  std::optional<Fixture> records_;
  std::vector<std::size_t> free_records_;
  std::set<std::size_t> written_records_;  // Free, but still holding a failure.
  std::vector<RunStatusPtr> unsettled_;    // Oldest first.
  std::vector<std::shared_ptr<RunStatus::Failure>> failures_;
};

}  // namespace keel::detail::runtime
