// A buffer belongs to the block that makes it or takes it as a parameter, and goes after the last step there that
// uses it. A branch or loop uses whatever its blocks use from outside.
#include <algorithm>
#include <map>
#include <set>

#include "plan/passes.hpp"
#include "plan/schedule/effects.hpp"

namespace keel::detail::plan {
namespace {

class Lifetimes {
 public:
  explicit Lifetimes(Plan& plan) : plan_(plan), uses_(plan.blocks.size()) {}

  /// Gives the buffers that the block uses from outside.
  std::set<Slot> settle(ir::Id number) {
    const Block& block = plan_.blocks[number];
    Uses& uses = uses_[number];
    Slots own = buffers_of(block.parameters);
    for (std::size_t k = 0; k < block.steps.size(); ++k) {
      Effects effects = effects_of(plan_, block.steps[k]);
      if (const auto* control = std::get_if<Control>(&block.steps[k].action)) {
        for (const ir::Id inner : control->blocks) {
          if (inner != ir::none) uses.inside[k].merge(settle(inner));
        }
        extend(effects.used, uses.inside[k]);
      }
      extend(own, effects.made);
      for (const Slot slot : joined(effects.made, effects.used)) uses.last[slot] = k;
    }

    std::set<Slot> outside;
    for (const Slot slot : buffers_of(block.results)) uses.last[slot] = block.steps.size();
    for (const auto& [slot, step] : uses.last) outside.insert(slot);
    for (const Variable parameter : block.parameters)
      outside.erase(parameter.slot);  // An index may have a round offset.
    for (const Slot slot : own) {
      outside.erase(slot);
      release(number, slot);
    }
    return outside;
  }

 private:
  struct Uses {
    std::map<Slot, std::size_t> last;              // The step, or one beyond all for a result.
    std::map<std::size_t, std::set<Slot>> inside;  // By step: what its blocks use from outside.
  };

  /// A branch that is the last to use a buffer passes it on to both sides, which may then update it in place.
  void release(ir::Id number, Slot slot) {
    Block& block = plan_.blocks[number];
    Uses& uses = uses_[number];
    const auto last = uses.last.find(slot);
    if (last == uses.last.end() || last->second == block.steps.size()) return block.held_for_results.push_back(slot);

    Step& step = block.steps[last->second];
    auto* control = std::get_if<Control>(&step.action);
    const bool is_used_inside = control != nullptr && uses.inside[last->second].contains(slot);
    if (is_used_inside && control->op == Op::branch) {
      for (const ir::Id side : control->blocks) release(side, slot);
    }
    const bool hand_over =
        control != nullptr && !is_used_inside && std::ranges::count(control->initial, slot, &Variable::slot) > 0;
    (hand_over ? control->handed_over : step.last_uses).push_back(slot);
  }

  Plan& plan_;
  std::vector<Uses> uses_;
};

}  // namespace

void find_last_uses(Plan& plan) {
  ensure(Lifetimes(plan).settle(0).empty(), "a plan uses a buffer that nothing makes");
  for (Block& block : plan.blocks) {
    for (std::size_t k = 0; k < block.steps.size(); ++k) {
      auto* launch = std::get_if<Launch>(&block.steps[k].action);
      if (launch == nullptr || !launch->merged) continue;
      for (const Step& step : std::span(block.steps).subspan(k, launch->merged->steps))
        extend(launch->merged->last_uses, step.last_uses);
    }
  }
}

}  // namespace keel::detail::plan
