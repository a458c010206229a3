#include "plan/schedule/effects.hpp"

namespace keel::detail::plan {
namespace {

Effects effects_of(const Kernel& kernel) {
  Effects effects;
  for (const Argument& argument : kernel.arguments) {
    if (argument.role == Argument::Role::read) effects.used.push_back(argument.slot);
    if (argument.role == Argument::Role::write) effects.made.push_back(argument.slot);
  }
  for (const Permute* permute : kernel.permutes()) extend(effects.used, permute->into);
  return effects;
}

}  // namespace

Effects effects_of(const Plan& plan, const Step& step) {
  return std::visit(
      Overloaded{[&](const Launch& launch) { return effects_of(plan.kernels[launch.kernel]); },
                 [](const Compute&) { return Effects{}; },
                 [](const Transfer& transfer) {
                   return transfer.to_host ? Effects{{}, {transfer.from}} : Effects{{transfer.to}};
                 },
                 [](const Alias& alias) {
                   return Effects{{alias.to}, {alias.from}};
                 },
                 [](const Exchange& exchange) {
                   const bool has_cuts = exchange.how.kind == ir::Exchange::Kind::route;
                   return Effects{exchange.to, joined(exchange.from, has_cuts ? exchange.extras : Slots{})};
                 },
                 [](const Control& control) {
                   return Effects{buffers_of(control.results), buffers_of(control.initial)};
                 }},
      step.action);
}

Slots buffers_of(const Variables& places) {
  Slots buffers;
  for (const Variable place : places) {
    if (!place.on_host) buffers.push_back(place.slot);
  }
  return buffers;
}

}  // namespace keel::detail::plan
