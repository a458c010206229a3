// A graph that several ranks run together. It is planned once for each way in which its arguments are split.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "api/plans.hpp"
#include "runtime/execute/executor.hpp"
#include "transform/distribute/distribute.hpp"

namespace keel::detail {

class Distributed {
 public:
  using Planner = Plans::Planner;

  /// The runtime outlives it.
  Distributed(ir::Graph graph, runtime::Runtime& runtime, Planner planner);

  /// Returns when all ranks have finished. What any of them meets, all throw.
  std::vector<runtime::Result> run(std::span<const runtime::Argument> arguments);

  /// An array that is null is taken to be split evenly.
  std::string explain(std::span<const runtime::Argument> arguments);

 private:
  struct Version {
    Plans plans;
    std::vector<distribute::Form> results;
  };

  /// The arguments as one rank takes them.
  struct Binding {
    std::vector<distribute::Form> forms;
    std::vector<runtime::Argument> arguments;
  };

  [[nodiscard]] Binding bind(std::span<const runtime::Argument> arguments) const;
  Version& version_for(const std::vector<distribute::Form>& forms);

  ir::Graph graph_;
  std::string name_;  // A digest of the graph, by which ranks see that they run the same.
  runtime::Runtime* runtime_;
  Planner planner_;
  std::map<std::vector<distribute::Form>, Version> versions_;
};

/// Throws a `UsageError` for what `mpi::part` has given.
void refuse_part(const runtime::Storage& storage);

/// As `Ranks::together`, for work on numbers and arrays that must be the same on all ranks. If they are not, all throw
/// a `UsageError` before any byte has moved.
void together_on(runtime::Ranks& ranks, std::string_view what, std::span<const runtime::Argument> arguments,
                 const std::function<void()>& work);

/// Blocks that differ by at most a row, with the longer ones first. `distribute::even_start` gives the same in a graph.
std::shared_ptr<const runtime::Blocks> even_blocks(std::shared_ptr<runtime::Ranks> ranks, std::int64_t rows);

/// All ranks call it, each with the number of its own rows.
std::shared_ptr<const runtime::Blocks> blocks_of(std::shared_ptr<runtime::Ranks> ranks, std::int64_t own_rows);

/// The array of which this rank has `part`.
runtime::Result split_array(runtime::Result part, const std::shared_ptr<const runtime::Blocks>& blocks);

}  // namespace keel::detail
