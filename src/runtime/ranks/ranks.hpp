// The processes that run a program together. src/mpi moves their bytes; how they agree on failure is here.
//
// Whatever they do together starts with a meeting, at which each says where it is in the program. A rank that has
// failed goes straight to the next meeting and says that instead. So all learn of it, and none waits for ever.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/ranks/watchdog.hpp"

namespace keel::detail::runtime {

class Ranks {
 public:
  /// What a rank tells the others at a meeting.
  using Note = std::array<std::int64_t, 5>;

  /// Names a place in the program, and the numbers and arrays that ranks must agree on there.
  struct Step {
    std::uint64_t operation;  // A hash of the place alone, by which an error says which of the two differs.
    std::uint64_t hash;       // Of both.
  };

  struct Message {
    int peer;
    void* data;
    std::int64_t bytes;
  };

  virtual ~Ranks() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;

  /// The same processes, in the same order.
  [[nodiscard]] virtual bool has_members_of(const Ranks& other) const = 0;

  /// Whether each process of `other` is one of these.
  [[nodiscard]] virtual bool includes(const Ranks& other) const = 0;

  /// Whether `share` and `move` take CUDA pointers.
  [[nodiscard]] virtual bool takes_cuda_memory() const = 0;

  /// Rank q has the bytes from `bounds[q]` to `bounds[q + 1]`. Afterwards all have all.
  virtual void share(void* data, std::span<const std::int64_t> bounds) = 0;

  /// Gives number q to rank q, and returns what each has given to this one.
  virtual std::vector<std::int64_t> trade(std::span<const std::int64_t> numbers) = 0;

  /// Messages between two ranks are matched in order.
  virtual void move(std::span<const Message> sends, std::span<const Message> receives) = 0;

  static Step step(std::string_view what, std::span<const std::int64_t> details = {});

  /// Gives the notes of all ranks. If any has failed, all throw its error. To be at another step is a `UsageError`.
  std::vector<Note> meet(Step step, const Note& note = {});

  /// Does `work`, and then meets. What it throws on any rank, it throws on all. The meetings that it holds are within
  /// `step`, so ranks at different steps are told so before they move a byte.
  void together(Step step, const std::function<void()>& work);

  /// Tells apart the things that all ranks make together. It counts from the last meeting, so a rank that failed to
  /// make one is in step again after the next.
  std::int64_t new_serial();

  /// Waits until all have come here. Whatever else they start meanwhile fails.
  void leave();

  /// Host memory for elements on their way between a device and the other ranks. It serves until the next call.
  char* staging(Device& device, std::int64_t bytes);

 protected:
  /// Sets the serials of these ranks apart from those of another `Ranks` with the same members. All call it first.
  void agree_on_identity();

 private:
  struct Word {
    std::uint64_t step;
    std::int64_t failure_bytes;  // Of its kind and its message, or 0.
    Note note;
  };

  /// What a rank tells the others once a meeting has shown that they are at different steps.
  struct Position {
    std::uint64_t operation;
    std::array<char, 256> line;  // The user's, ending in a zero. Empty if it is unknown.
  };

  [[nodiscard]] Step placed(Step step) const;
  std::vector<Word> hear(const Word& own);
  std::vector<Note> meet(Step step, const Note& note, const std::exception_ptr& failure);
  std::string share_failure(std::span<const Word> words, const std::string& own);
  std::vector<Position> share_positions(std::uint64_t operation);
  [[noreturn]] void fail_apart(Step step, std::size_t stray);

  /// Gives every rank's `own`, in the order of the ranks.
  template <class T>
  std::vector<T> share_each(const T& own);

  Watchdog watchdog_{std::chrono::seconds(30)};
  bool have_all_thrown_ = false;
  std::optional<Step> enclosing_step_;
  std::int64_t identity_ = 0, meetings_ = 0, serials_ = 0;
  std::shared_ptr<void> staging_;
  std::int64_t staging_bytes_ = 0;
};

}  // namespace keel::detail::runtime
