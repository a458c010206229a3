// The plans of one graph. Each is made when a call comes whose arguments no other's assumptions hold of.
#pragma once

#include <functional>
#include <list>

#include "runtime/execute/executor.hpp"

namespace keel::detail {

class Plans {
 public:
  /// Gets a word for each parameter.
  using Planner = std::function<runtime::Executor(const ir::Graph&, std::span<const ir::Word>)>;

  Plans(ir::Graph graph, Planner planner) : graph_(std::move(graph)), planner_(std::move(planner)) {}

  /// The one that suits a call. Only the arguments that are numbers matter.
  runtime::Executor& find(std::span<const runtime::Argument> arguments);

 private:
  ir::Graph graph_;
  Planner planner_;
  std::list<runtime::Executor> executors_;  // The one that was used last comes first.
  std::vector<ir::Word> words_;
};

}  // namespace keel::detail
