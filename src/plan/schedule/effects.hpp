// The buffers that a step makes and uses.
#pragma once

#include "plan/plan.hpp"

namespace keel::detail::plan {

struct Effects {
  Slots made{};
  Slots used{};
};

/// Those of a branch or loop leave out what its blocks use from outside.
Effects effects_of(const Plan& plan, const Step& step);

Slots buffers_of(const Variables& places);

}  // namespace keel::detail::plan
