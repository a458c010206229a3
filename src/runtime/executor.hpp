// Runs a plan: walks its steps, works out scalars on the host, and queues kernels without waiting for them.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "runtime/destinations.hpp"
#include "runtime/runtime.hpp"
#include "runtime/storage.hpp"

namespace keel::detail::runtime {

/// A number on the host, or the elements of an array.
using Argument = std::variant<ir::Word, StoragePtr>;

struct Result {
  Type type = Type::boolean;
  std::vector<std::int64_t> shape;
  StoragePtr storage;
};

class Executor {
 public:
  /// The runtime outlives it.
  Executor(plan::Plan plan, Runtime& runtime);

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

  std::shared_ptr<const plan::Plan> plan_;
  Runtime* runtime_;
  std::vector<Prepared> kernels_;
  bool has_run_ = false;
};

}  // namespace keel::detail::runtime
