// Runs a plan: walks its steps, works out scalars on the host, and queues kernels without waiting for them.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "ir/evaluate.hpp"
#include "runtime/execute/destinations.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/runtime.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

/// A number on the host, or the elements of an array.
using Argument = std::variant<ir::Word, StoragePtr>;

struct Result {
  Type type = Type::boolean;
  std::vector<std::int64_t> shape;
  StoragePtr storage;
};

/// `end - begin`, but no more than can be counted.
inline std::int64_t rounds_between(std::int64_t begin, std::int64_t end) {
  return static_cast<std::int64_t>(std::min<ir::Word>(ir::to_word(end) - ir::to_word(begin), max_elements));
}

class Executor {
 public:
  /// The runtime outlives it.
  Executor(plan::Plan plan, Runtime& runtime);

  /// Whether the plan's assumptions hold of a call. The functions below need that, of the latest call that was asked
  /// about.
  bool suits(std::span<const ir::Word> arguments);

  /// A result may lie in its destination, and lies in no other memory of the caller's.
  std::vector<Result> run(std::span<const Argument> arguments, std::span<const Destination> destinations = {});

  [[nodiscard]] std::string explain() const;

 private:
  class Frame;

  struct Prepared {
    std::unique_ptr<Launcher> launcher;
    Runtime::Runs::value_type* runs = nullptr;
  };

  Executor(std::shared_ptr<const plan::Plan> plan, Runtime& runtime);

  /// How many of `rounds` a merged kernel takes at once, given the scalars, and with how many probes.
  [[nodiscard]] Invocation offer(const plan::Merged& merged, std::span<const ir::Word> scalars,
                                 std::int64_t rounds) const;

  std::shared_ptr<const plan::Plan> plan_;
  Runtime* runtime_;
  std::vector<Prepared> kernels_;
  bool has_run_ = false;

  // Of the latest call. A run starts with these scalars.
  std::optional<std::vector<ir::Word>> arguments_;
  bool is_suited_ = false;
  std::vector<ir::Word> scalars_;
  ir::Evaluator evaluate_;
};

}  // namespace keel::detail::runtime
