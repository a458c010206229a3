// Merges launches that follow each other over one space into a kernel that takes them all through a piece at a time.
//
// Each kind of merging writes the groups' code again, and watches where they read each other's results. It fails unless
// that is within the piece. The launches stay in the plan, for the sizes at which the merged kernel does not pay.
#pragma once

#include <optional>

#include "plan/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

void merge_launches(Plan& plan, const Decisions& decisions, const Target& target);

/// Launches to merge, in order.
struct Run {
  struct Member {
    const Group* group;
    const Kernel* kernel;
  };

  const Decisions& decisions;
  std::vector<Member> members;
  std::function<bool(ir::Ref)> is_needed_outside;
  std::function<Slot()> new_slot;

  /// The body of a counted loop, if the run is all of it and its rounds may be merged too.
  const ir::Graph::Region* loop = nullptr;

  [[nodiscard]] const ir::Refs& space() const { return members[0].group->space; }
};

struct Merger {
  Kernel kernel{};
  Merged how{};
};

// Whether a kernel could be a member, and the merging itself.

bool joins_rows(const Kernel& kernel);
std::optional<Merger> merge_rows(const Run& run);

bool joins_sweep(const Kernel& kernel);
std::optional<Merger> merge_sweep(const Run& run);

bool joins_siblings(const Kernel& kernel);
std::optional<Merger> merge_siblings(const Run& run);

}  // namespace keel::detail::plan
