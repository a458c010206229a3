// Decides which scalars live on the host.
//
// Extents, bounds and conditions must, so what they are computed from is read back. Beyond that, scalar code goes to
// the host whenever all its operands are there, and otherwise stays on the device, next to the fold it came from.
//
// A while loop that would read back only what its test needs can be kept on the device: the test runs there, and the
// scalars that it carries live there.
#pragma once

#include <set>
#include <vector>

#include "ir/graph.hpp"

namespace keel::detail::analysis {

class Placement {
 public:
  Placement(const ir::Graph& graph, bool keeps_loops);

  /// Whether the value is made on the host.
  [[nodiscard]] bool is_host(ir::Ref ref) const { return !on_device_[ref.node]; }
  [[nodiscard]] bool is_read_back(ir::Ref ref) const { return on_device_[ref.node] && wanted_[number_(ref)]; }

  /// Whether the host has the value, either way.
  [[nodiscard]] bool is_known(ir::Ref ref) const { return is_host(ref) || is_read_back(ref); }

  /// Whether an extent, a bound, a condition or a check on shapes needs it.
  [[nodiscard]] bool is_wanted(ir::Ref ref) const { return wanted_[number_(ref)]; }

  /// Whether it is the index of a loop with `index_on_device`. The host knows it, but computes nothing from it.
  [[nodiscard]] bool is_device_index(ir::Ref ref) const { return device_indices_.contains(ref); }

  /// Whether item `k` of what a branch or loop carries is on the host.
  [[nodiscard]] bool carries_on_host(ir::Id control, std::size_t k) const {
    return !carried_[first_carried_[control] + k].on_device;
  }

  [[nodiscard]] const ir::Numbering& numbering() const { return number_; }

 private:
  /// One item of a branch's results or a loop's state, with the values that flow into it.
  struct Carried {
    ir::Refs incoming{};
    bool on_device = false;
  };

  void find_carried(const ir::Graph& graph);
  void place(const ir::Graph& graph, const ir::Ids& kept_loops);
  void find_wanted(const ir::Graph& graph, const ir::Ids& kept_loops);
  [[nodiscard]] ir::Ids self_contained(const ir::Graph& graph, ir::Ids loops) const;

  ir::Numbering number_;
  std::vector<bool> on_device_;  // By node.
  std::vector<bool> wanted_;     // By value.
  std::vector<Carried> carried_;
  std::set<ir::Ref> device_indices_;
  ir::Ids first_carried_;  // By control node.
  ir::Ids carried_by_;     // By parameter or result node.
};

}  // namespace keel::detail::analysis
