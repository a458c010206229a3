// Decides which producers (maps, views and stencils) are computed inside their consumers, and which are stored.
//
// Going from results to inputs, it tracks where each array is needed. One that is needed at one place of one kernel
// is inlined, however dear. One whose elements would be computed more than once is inlined only if it is cheap.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "plan/placement.hpp"
#include "plan/updates.hpp"

namespace keel::detail::plan {

/// How a node gets at an operand.
enum class Use : std::uint8_t {
  aligned,    // The element with the same flat index, once.
  viewed,     // Each element at most once, in another order.
  repeated,   // Elements several times, in a regular pattern.
  scattered,  // Anywhere.
  buffer,     // It must be in memory.
  host,
};

void for_each_use(const ir::Graph& graph, const ir::Node& node, const std::function<void(ir::Ref, Use)>& visit);

/// How much code and how many arguments one kernel may gather.
struct Bulk {
  int code = 0;
  int arguments = 0;

  [[nodiscard]] bool fits() const { return code <= 1000 && arguments <= 64; }
  Bulk operator+(Bulk other) const { return {code + other.code, arguments + other.arguments}; }
};

class Inlining {
 public:
  Inlining(const ir::Graph& graph, const Placement& placement, const Updates& updates);

  [[nodiscard]] bool is_inlined(ir::Id node) const { return inlined_[node]; }

  /// Of a node that is not inlined, with all that is inlined into it.
  [[nodiscard]] Bulk bulk(ir::Id node) const { return bulks_[node]; }

 private:
  std::vector<bool> inlined_;
  std::vector<Bulk> bulks_;
};

bool is_view(const ir::Node& node);
bool is_producer(const ir::Node& node);

/// Whether it is a reshape, or a view that only cuts axes short. If it is stored and as large as its source, it needs
/// no buffer of its own.
bool shares_buffer(const ir::Graph& graph, const ir::Node& node);

/// Whether it is a producer with a nested fold. That needs a kernel that is free to give an element many threads.
bool is_nesting(const ir::Node& node);

}  // namespace keel::detail::plan
