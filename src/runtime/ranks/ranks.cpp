#include "runtime/ranks/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <random>
#include <utility>

#include "support/failure.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {
namespace {

constexpr std::uint64_t leaving = 0;

/// An error travels as the position of its type here, and its message.
template <class... Errors>
struct Kinds {
  static char position_of(const std::exception& error) {
    const std::array fits{dynamic_cast<const Errors*>(&error) != nullptr...};
    return static_cast<char>(std::ranges::find(fits, true) - fits.begin());
  }

  [[noreturn]] static void raise(char position, const std::string& message) {
    char next = 0;
    ((next++ == position ? throw Errors(message) : void()), ...);
    throw Error(message);
  }
};

using Errors =
    Kinds<UsageError, ShapeError, IndexError, ArithmeticError, RequirementError, FormatError, OutOfMemory, DeviceError>;

/// Those before it are the program's own, and would be the same on one rank.
constexpr char first_of_one_rank = 5;

std::string encoded(const std::exception_ptr& failure, int rank) try {
  std::rethrow_exception(failure);
} catch (const std::exception& error) {
  const char kind = Errors::position_of(error);
  return fmt::format("{}{}{}", kind, error.what(), kind >= first_of_one_rank ? fmt::format(" (on rank {})", rank) : "");
}

}  // namespace

Ranks::Step Ranks::step(std::string_view what, std::span<const std::int64_t> details) {
  std::vector<ir::Word> words(details.begin(), details.end());
  words.push_back(digest(what).low);
  return {words.back(), digest(words).low};
}

// The operation is the outermost one, which the user has called.
Ranks::Step Ranks::placed(Step step) const {
  if (!enclosing_step_) return step;
  return {enclosing_step_->operation, digest(std::array{enclosing_step_->hash, step.hash}).low};
}

template <class T>
std::vector<T> Ranks::share_each(const T& own) {
  std::vector<T> all(static_cast<std::size_t>(count()), own);
  std::vector<std::int64_t> bounds{0};
  while (bounds.size() <= all.size()) bounds.push_back(bounds.back() + std::int64_t{sizeof own});
  share(all.data(), bounds);
  return all;
}

std::vector<Ranks::Word> Ranks::hear(const Word& own) {
  ++meetings_;
  serials_ = 0;
  std::optional<Watchdog::Wait> wait;
  if (own.step != leaving) wait.emplace(watchdog_, rank());  // Another rank may have work of its own left.
  return share_each(own);
}

/// That of the first rank that has one, or nothing.
std::string Ranks::share_failure(std::span<const Word> words, const std::string& own) {
  const auto failed = std::ranges::find_if(words, [](const Word& word) { return word.failure_bytes > 0; });
  if (failed == words.end()) return "";
  std::string text = own;
  text.resize(static_cast<std::size_t>(failed->failure_bytes));
  std::vector<std::int64_t> bounds(static_cast<std::size_t>(failed - words.begin()) + 1, 0);
  bounds.resize(words.size() + 1, failed->failure_bytes);
  share(text.data(), bounds);
  return text;
}

std::vector<Ranks::Position> Ranks::share_positions(std::uint64_t operation) {
  Position own{operation, {}};
  to_string(Reading::line()).copy(own.line.data(), own.line.size() - 1);
  return share_each(own);
}

/// All ranks call it, when rank `stray` is at another step than rank 0.
void Ranks::fail_apart(Step step, std::size_t stray) {
  const std::vector<Position> positions = share_positions(placed(step).operation);
  const Position &first = positions[0], &other = positions[stray];
  const bool is_same_operation = first.operation == other.operation;
  // Numbers may be constants of a program, so on one line two programs can differ by no more than a number.
  if (first.line == other.line && (is_same_operation || first.line[0] != 0)) {
    throw UsageError(
        fmt::format("{}{}ranks 0 and {} are at the same place in the program, but their {} differ. All ranks must run "
                    "the same programs on the same numbers and arrays, and read the same elements of a split array. "
                    "To make one array of a different Array on each rank, call keel::mpi::from_parts.",
                    first.line.data(), first.line[0] != 0 ? ": " : "", stray,
                    is_same_operation ? "numbers or arrays" : "numbers, arrays or expressions"));
  }
  std::string places;
  for (const std::size_t q : {std::size_t{0}, stray}) {
    const char* const line = positions[q].operation == leaving ? "the end of its World" : positions[q].line.data();
    if (*line != 0) places += fmt::format(" Rank {} is at {}.", q, line);
  }
  fail(ErrorKind::usage, Reading::line(),
       fmt::format("ranks 0 and {} are at different places in the program.{} All ranks must run the same programs, "
                   "and read split arrays together, in the same order.",
                   stray, places));
}

std::vector<Ranks::Note> Ranks::meet(Step step, const Note& note, const std::exception_ptr& failure) {
  const std::string own = failure ? encoded(failure, rank()) : "";
  const std::vector<Word> words = hear({placed(step).hash, std::ssize(own), note});
  have_all_thrown_ = true;
  if (const std::string first = share_failure(words, own); !first.empty()) Errors::raise(first[0], first.substr(1));
  const auto stray = std::ranges::find_if(words, [&](const Word& word) { return word.step != words[0].step; });
  if (stray != words.end()) fail_apart(step, static_cast<std::size_t>(stray - words.begin()));
  have_all_thrown_ = false;
  return collect(words, &Word::note);
}

std::vector<Ranks::Note> Ranks::meet(Step step, const Note& note) { return meet(step, note, nullptr); }

void Ranks::together(Step step, const std::function<void()>& work) {
  have_all_thrown_ = false;
  const std::optional<Step> outer = std::exchange(enclosing_step_, placed(step));
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  enclosing_step_ = outer;
  if (failure && have_all_thrown_) std::rethrow_exception(failure);
  meet(step, {}, failure);
}

void Ranks::agree_on_identity() {
  const std::int64_t drawn = std::random_device()();
  identity_ = meet(step("agreeing on an identity"), {drawn})[0][0];
}

std::int64_t Ranks::new_serial() {
  return static_cast<std::int64_t>(step("serial", std::array{identity_, meetings_, ++serials_}).hash);
}

void Ranks::leave() {
  for (;;) {
    const std::vector<Word> words = hear({leaving, 0, {}});
    if (std::ranges::all_of(words, [](const Word& word) { return word.step == leaving; })) return;
    if (share_failure(words, "").empty()) share_positions(leaving);
  }
}

char* Ranks::staging(Device& device, std::int64_t bytes) {
  constexpr std::int64_t least = 1 << 16, max_kept_idle = 64 << 20;
  if (!staging_ || bytes > staging_bytes_ || staging_bytes_ > std::max(2 * bytes, max_kept_idle)) {
    staging_.reset();
    staging_bytes_ = std::max(bytes + bytes / 4, least);
    Sharing* const gpu = device.sharing();
    staging_ = gpu != nullptr ? gpu->allocate_pinned(staging_bytes_) : allocate_host(staging_bytes_, {});
  }
  return static_cast<char*>(staging_.get());
}

}  // namespace keel::detail::runtime
