// A kernel that has failed leaves garbage. Most kernels can run on garbage unharmed, and the run's result is never
// shown. Those that loop on their data, or take addresses from it, must look at the failure record first.
#include <algorithm>

#include "plan/passes.hpp"

namespace keel::detail::plan {
namespace {

bool loads_indirectly(const ir::Function* function) {
  std::vector<bool> from_memory;
  for (const ir::Instruction& value : function->values) {
    const bool loaded = std::ranges::any_of(value.operands, [&](ir::Id operand) { return bool{from_memory[operand]}; });
    if (loaded && value.op == Op::load) return true;
    from_memory.push_back(loaded || value.op == Op::load || ir::is_control(value.op));
  }
  return false;
}

}  // namespace

void assign_safety(Plan& plan) {
  for (Kernel& kernel : plan.kernels) {
    kernel.first_site = plan.sites.size();
    for (const ir::Function* function : kernel.functions()) extend(plan.sites, function->sites);
    if (plan.sites.size() > kernel.first_site) kernel.safety = Safety::may_fail;
  }
  for (Kernel& kernel : plan.kernels) {
    const bool loops = kernel.has_loop();
    plan.has_loops = plan.has_loops || loops;
    const bool trusts = loops || std::ranges::any_of(kernel.functions(), loads_indirectly) ||
                        std::holds_alternative<PermuteSkeleton>(kernel.skeleton);
    // The one kernel of a plan with no control has nothing before it, unless it checks segments in a pass of its own.
    const bool is_alone = plan.kernels.size() == 1 && plan.blocks.size() == 1;
    if ((trusts && !is_alone && !plan.sites.empty()) ||
        std::holds_alternative<SegmentedFoldSkeleton>(kernel.skeleton)) {
      kernel.safety = Safety::checks_first;
    }
  }
}

}  // namespace keel::detail::plan
