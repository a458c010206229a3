// The kinds of node that fusion tells apart, and how each gets at its operands.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "analysis/equalities.hpp"

namespace keel::detail::analysis {

/// Whether it only gives its inputs' elements other places.
bool is_view(const ir::Node& node);

/// Whether it is a map or a view, whose elements can each be computed alone.
bool is_producer(const ir::Node& node);

/// Whether it is a reshape, or a view that only cuts axes short. If it is stored and as large as its source, it needs
/// no buffer of its own.
bool shares_buffer(const ir::Graph& graph, const ir::Node& node);

/// Whether it is a producer with a nested fold. That needs a kernel that is free to give an element many threads.
bool is_nesting(const ir::Node& node);

/// A producer up to this cost is computed again wherever it is needed.
inline constexpr int max_repeated_cost = 7;

/// One that loads nothing is computed again in each round of a loop, up to this cost.
inline constexpr int max_generated_cost = 32;

/// How a node gets at an operand.
enum class Use : std::uint8_t {
  aligned,    // The element with the same flat index, once.
  viewed,     // Each element at most once, in another order.
  repeated,   // Elements several times, in a regular pattern.
  scattered,  // Anywhere.
  buffer,     // It must be in memory.
  host,       // As an extent or a check.
};

/// The uses of all nodes. That of a captured array follows from the indices of its loads, so `m(i, j)` is as good as
/// an input, and `totals(i)` as a view.
class Uses {
 public:
  Uses(const ir::Graph& graph, const Equalities& equalities, Assumptions& assumptions);

  void for_each(ir::Id node, const std::function<void(ir::Ref, Use)>& visit) const;

  /// How often a producer reads an operand for one element.
  [[nodiscard]] int reads(ir::Id node, ir::Ref operand) const;

  /// How many loads of a map read a neighbour of its own position.
  [[nodiscard]] int neighbours(ir::Id node) const;

  /// What a node's function does for one element, but for arithmetic on its coordinates.
  struct Work {
    int cost = 0, instructions = 0;
  };
  [[nodiscard]] Work work(ir::Id node) const;

  /// The body of the counted loop in each of whose rounds it reads another large part of the operand, or `none`.
  [[nodiscard]] ir::Id steps_through(ir::Id node, ir::Ref operand) const;

 private:
  struct Loads {
    Use use = Use::scattered;
    int count = 0, neighbours = 0;
    ir::Id loop = ir::none;
  };

  class OfMap;

  [[nodiscard]] bool is_large(const ir::Node& node) const;
  [[nodiscard]] ir::Id loop_of(std::span<const ir::Ref> scalars) const;

  const ir::Graph& graph_;
  const Equalities& equalities_;
  Assumptions& assumptions_;
  std::unordered_map<ir::Id, std::map<ir::Ref, Loads>> loads_;
  ir::Ids loops_;  // By scalar: the innermost body on whose index it depends, or 0.
};

}  // namespace keel::detail::analysis
