#include "runtime/errors/error_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "runtime/errors/unread_failures.hpp"
#include "support/log.hpp"

namespace keel::detail::runtime {
namespace {

constexpr std::size_t record_count = 256;
constexpr int max_orphans = 4096, max_orphans_of_a_thread = 64;
constexpr std::int64_t record_bytes = ErrorRecords::record_words * sizeof(ir::Word);

using Record = std::array<ir::Word, ErrorRecords::record_words>;

void raise_if_set(const Record& record, const std::vector<ir::Site>& sites) {
  if (record[0] != 0) ir::raise(sites.at(record[1]), std::span(record).subspan(2));
}

}  // namespace

std::uint64_t RunStatus::this_thread() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t own = ++count;
  return own;
}

void RunStatus::check() {
  if (!check_without_waiting()) return;
  error_records_->settle();
  check_without_waiting();
}

bool RunStatus::check_without_waiting() {
  const std::scoped_lock lock(error_records_->mutex_);
  if (!failure_) return !settled_;
  failure_->reported = true;
  std::rethrow_exception(failure_->error);
}

RunStatusPtr ErrorRecords::open(std::shared_ptr<const std::vector<ir::Site>> sites, std::vector<RunStatusPtr> inputs) {
  const std::scoped_lock lock(mutex_);
  if (unsettled_.size() >= record_count) settle_locked();
  auto status = std::make_shared<RunStatus>();
  status->error_records_ = shared_from_this();
  status->inputs_ = std::move(inputs);
  if (sites->empty()) return status;
  status->record_ = take_record();
  status->sites_ = std::move(sites);
  return status;
}

// A record is wiped only now, so that a failure is never lost to a fault of the device while it is being read.
std::size_t ErrorRecords::take_record() {
  if (!records_) {
    report_at_exit(shared_from_this(), pool_->device().info().backend);
    records_.emplace(*pool_, record_count * record_bytes);
    for (std::size_t k = record_count; k-- > 0;) free_records_.push_back(k);
  }
  const std::size_t record = free_records_.back();
  if (const Record blank{}; written_records_.contains(record))
    pool_->device().upload(records(), static_cast<std::int64_t>(record) * record_bytes, blank.data(), record_bytes);
  written_records_.erase(record);
  free_records_.pop_back();
  return record;
}

void ErrorRecords::check_open(const RunStatus& status) {
  for (const RunStatusPtr& input : status.inputs_) input->check();
  if (!status.record_) return;
  Record record{};
  pool_->device().download(record.data(), records(), static_cast<std::int64_t>(*status.record_) * record_bytes,
                           record_bytes);
  raise_if_set(record, *status.sites_);
}

void ErrorRecords::close(const RunStatusPtr& status, bool abandoned) {
  const std::scoped_lock lock(mutex_);
  if (abandoned) status->thread_ = 0;
  unsettled_.push_back(status);
}

ir::Word ErrorRecords::record_key(const RunStatus& status, std::size_t first_site, std::uint32_t launch) {
  return ir::Word{launch} << 32 | first_site << 8 | status.record_.value_or(0);
}

Address ErrorRecords::record_of(const RunStatus& status) const {
  return records() + status.record_.value_or(0) * record_bytes;
}

void ErrorRecords::settle() {
  const std::scoped_lock lock(mutex_);
  settle_locked();
}

// One whose results are gone can only come out of `sync`, which a thread may never call.
void ErrorRecords::forget_failures() {
  const auto is_orphan = [](const auto& failure) { return failure.use_count() == 1; };
  std::map<std::uint64_t, int> orphans;
  std::erase_if(failures_, [&](const auto& failure) {
    return failure->reported || (is_orphan(failure) && ++orphans[failure->thread] > max_orphans_of_a_thread);
  });
  // The oldest are the likeliest to be of threads that have ended.
  auto excess = std::ranges::count_if(failures_, is_orphan) - max_orphans;
  std::erase_if(failures_, [&](const auto& failure) { return is_orphan(failure) && excess-- > 0; });
}

void ErrorRecords::settle_locked() {
  std::size_t used = 0;
  for (const RunStatusPtr& status : unsettled_) used = std::max(used, status->record_ ? *status->record_ + 1 : 0);
  std::vector<Record> contents(used);
  if (used > 0) pool_->device().download(contents.data(), records(), 0, std::ssize(contents) * record_bytes);

  forget_failures();
  for (const RunStatusPtr& status : std::exchange(unsettled_, {})) {
    status->settled_ = true;
    for (const RunStatusPtr& input : std::exchange(status->inputs_, {})) {
      if (!status->failure_) status->failure_ = input->failure_;
    }
    if (!status->record_) continue;
    free_records_.push_back(*status->record_);
    if (contents[*status->record_][0] != 0) written_records_.insert(*status->record_);
    try {
      if (!status->failure_) raise_if_set(contents[*status->record_], *status->sites_);
    } catch (const Error&) {
      const bool abandoned = status->thread_ == 0;
      status->failure_ = std::make_shared<RunStatus::Failure>(
          RunStatus::Failure{std::current_exception(), status->thread_, abandoned, status->process_});
      failures_.push_back(status->failure_);
    }
    status->sites_.reset();
  }
  std::ranges::sort(free_records_, std::greater<>{});  // Low records are used first, which keeps the download short.
}

void ErrorRecords::warn_of_unread() noexcept try {
  const std::scoped_lock lock(mutex_);
  // A run that was abandoned may never end, and has nothing more to report.
  const auto may_fail = [](const RunStatusPtr& run) {
    return run->record_ && run->thread_ != 0 && run->process_ == fork_depth();
  };
  if (std::ranges::any_of(unsettled_, may_fail)) settle_locked();
  const auto is_unread = [](const auto& failure) { return !failure->reported && failure->process == fork_depth(); };
  const auto first = std::ranges::find_if(failures_, is_unread);
  try {
    if (first != failures_.end()) std::rethrow_exception((*first)->error);
  } catch (const Error& error) {
    const bool has_more = std::ranges::count_if(failures_, is_unread) > 1;
    warn_once(fmt::format("{} failed, and no result was read: {}", has_more ? "several runs" : "a run", error.what()));
  }
} catch (const std::exception&) {
  // The device is lost, or belongs to the parent of this process.
}

void ErrorRecords::report() {
  const std::scoped_lock lock(mutex_);
  settle_locked();
  for (const auto& failure : failures_) {
    if (failure->thread == RunStatus::this_thread() && !std::exchange(failure->reported, true)) {
      std::rethrow_exception(failure->error);
    }
  }
}

}  // namespace keel::detail::runtime
