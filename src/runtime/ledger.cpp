#include "runtime/ledger.hpp"

#include <algorithm>

namespace keel::detail::runtime {
namespace {

constexpr std::size_t record_count = 256;
constexpr std::int64_t record_bytes = Ledger::record_words * sizeof(ir::Word);

using Record = std::array<ir::Word, Ledger::record_words>;

void raise_if_set(const Record& record, const std::vector<ir::Site>& sites) {
  if (record[0] != 0) ir::raise(sites.at(record[1]), std::span(record).subspan(2));
}

}  // namespace

void Outcome::check() {
  if (!check_without_waiting()) return;
  ledger_->settle();
  check_without_waiting();
}

bool Outcome::check_without_waiting() {
  const std::scoped_lock lock(ledger_->mutex_);
  if (!failure_) return !settled_;
  failure_->reported = true;
  std::rethrow_exception(failure_->error);
}

Ledger::~Ledger() {
  if (records_ != 0) device_->release(records_, record_count * record_bytes);
}

OutcomePtr Ledger::open(std::shared_ptr<const std::vector<ir::Site>> sites, std::vector<OutcomePtr> inputs) {
  const std::scoped_lock lock(mutex_);
  if (unsettled_.size() >= record_count) settle_locked();
  auto outcome = std::make_shared<Outcome>();
  outcome->ledger_ = shared_from_this();
  outcome->inputs_ = std::move(inputs);
  if (sites->empty()) return outcome;

  if (records_ == 0) {
    const std::optional<Address> records = device_->allocate(record_count * record_bytes);
    if (!records) throw OutOfMemory("the device has no room for Keel's failure records");
    records_ = *records;
    for (std::size_t k = record_count; k-- > 0;) free_records_.push_back(k);
    device_->clear(records_, record_count * record_bytes);
  }
  outcome->record_ = free_records_.back();
  free_records_.pop_back();
  outcome->sites_ = std::move(sites);
  return outcome;
}

void Ledger::check_open(const Outcome& outcome) {
  for (const OutcomePtr& input : outcome.inputs_) input->check();
  if (!outcome.record_) return;
  Record record{};
  device_->download(record.data(), records_, static_cast<std::int64_t>(*outcome.record_) * record_bytes, record_bytes);
  raise_if_set(record, *outcome.sites_);
}

void Ledger::close(const OutcomePtr& outcome, bool abandoned) {
  const std::scoped_lock lock(mutex_);
  if (abandoned) outcome->thread_ = {};
  unsettled_.push_back(outcome);
}

ir::Word Ledger::ticket(const Outcome& outcome, std::size_t first_site, std::uint32_t launch) {
  return ir::Word{launch} << 32 | first_site << 8 | outcome.record_.value_or(0);
}

Address Ledger::record_of(const Outcome& outcome) const {
  return records_ + outcome.record_.value_or(0) * record_bytes;
}

void Ledger::settle() {
  const std::scoped_lock lock(mutex_);
  settle_locked();
}

void Ledger::settle_locked() {
  std::size_t used = 0;
  for (const OutcomePtr& outcome : unsettled_) used = std::max(used, outcome->record_ ? *outcome->record_ + 1 : 0);
  std::vector<Record> records(used);
  if (used > 0) device_->download(records.data(), records_, 0, std::ssize(records) * record_bytes);
  for (const OutcomePtr& outcome : unsettled_) {
    if (!outcome->record_ || records[*outcome->record_][0] == 0) continue;
    const Record blank{};
    device_->upload(records_, static_cast<std::int64_t>(*outcome->record_) * record_bytes, blank.data(), record_bytes);
  }

  std::erase_if(failures_, [](const auto& failure) { return failure->reported; });
  for (const OutcomePtr& outcome : std::exchange(unsettled_, {})) {
    outcome->settled_ = true;
    for (const OutcomePtr& input : std::exchange(outcome->inputs_, {})) {
      if (!outcome->failure_) outcome->failure_ = input->failure_;
    }
    if (!outcome->record_) continue;
    free_records_.push_back(*outcome->record_);
    try {
      if (!outcome->failure_) raise_if_set(records[*outcome->record_], *outcome->sites_);
    } catch (const Error&) {
      const bool abandoned = outcome->thread_ == std::thread::id{};
      outcome->failure_ =
          std::make_shared<Outcome::Failure>(Outcome::Failure{std::current_exception(), outcome->thread_, abandoned});
      failures_.push_back(outcome->failure_);
    }
    outcome->sites_.reset();
  }
  std::ranges::sort(free_records_, std::greater<>{});  // Low records are used first, which keeps the download short.
}

void Ledger::report() {
  const std::scoped_lock lock(mutex_);
  settle_locked();
  for (const auto& failure : failures_) {
    if (failure->thread == std::this_thread::get_id() && !std::exchange(failure->reported, true)) {
      std::rethrow_exception(failure->error);
    }
  }
}

}  // namespace keel::detail::runtime
