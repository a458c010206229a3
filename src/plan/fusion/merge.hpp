// Merges launches that follow each other over one grid into a sweep, which takes them all through a piece at a time.
//
// Merging writes the groups' code again, and watches where they read each other's results. It fails unless
// that is within the piece. The launches stay in the plan, for the sizes at which the merged kernel does not pay.
#pragma once

#include <functional>
#include <variant>

#include "plan/fusion/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

void merge_launches(Plan& plan, const Decisions& decisions);

/// Launches to merge, in order.
struct Chain {
  struct Member {
    const FusionGroup* group;
    const Kernel* kernel;
  };

  const Decisions& decisions;
  std::vector<Member> members;
  std::function<bool(ir::Ref)> is_needed_outside;
  std::function<Slot()> new_slot;
};

struct Merger {
  Kernel kernel{};
  Merged how{};
};

/// What keeps a kernel's code from running on garbage, as that of a sweep does.
std::optional<Remark> needs_real_values(const Kernel& kernel);

// Whether a kernel has the form of a member, and the merging itself.

bool joins_sweep(const Kernel& kernel);
std::optional<Merger> merge_sweep(const Chain& chain);

/// The sweep that takes several rounds of a counted loop, whose `body` is the chain, or why there is none.
std::variant<Merger, Remark> merge_rounds(const Chain& chain, const ir::Graph::Region& body);

}  // namespace keel::detail::plan
