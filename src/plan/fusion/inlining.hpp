// Decides which producers (maps and views) are computed inside their consumers, and which are stored.
//
// Going from results to inputs, it tracks where each array is needed. One that is needed at one place of one kernel
// is inlined, however expensive. One whose elements would be computed more than once is inlined only if it is cheap.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/placement.hpp"
#include "analysis/updates.hpp"
#include "analysis/uses.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::plan {

using analysis::Equalities;
using analysis::is_nesting;
using analysis::is_producer;
using analysis::Placement;
using analysis::Updates;
using analysis::Use;
using analysis::Uses;
using tuning::Options;

/// How much code and how many arguments one kernel may gather.
struct Bulk {
  int code = 0;
  int arguments = 0;

  [[nodiscard]] bool fits() const { return code <= 1000 && arguments <= 64; }
  Bulk operator+(Bulk other) const { return {code + other.code, arguments + other.arguments}; }
};

class Inlining {
 public:
  Inlining(const ir::Graph& graph, const Placement& placement, const Uses& uses, const Updates& updates,
           tuning::Target::Recomputing recomputes = {});

  [[nodiscard]] bool is_inlined(ir::Id node) const { return inlined_[node]; }

  /// Of a node that is not inlined, with all that is inlined into it.
  [[nodiscard]] Bulk bulk(ir::Id node) const { return bulks_[node]; }

  /// Why a producer is not inlined. Empty if it would be stored anyway.
  [[nodiscard]] std::string_view reason(ir::Id node) const { return reasons_[node]; }

 private:
  std::vector<std::string_view> reasons_;
  std::vector<bool> inlined_;
  std::vector<Bulk> bulks_;
};

}  // namespace keel::detail::plan
