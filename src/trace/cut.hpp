// Cuts a scalar function out of the terms that a lambda left behind.
//
// What was traced inside the lambda becomes instructions, and what it used from outside becomes captures. The
// exception gives guards their meaning: scalar or element-wise code from outside that may fail, and that is needed
// only under a guard, is copied in, where the guard can hold its failure back.
//
// In a chain of guarded steps, each step's function would then hold all the steps before it. So a function that copies
// a guard copies the unguarded ones too, and the last function of the chain is the only one that is needed.
#pragma once

#include "trace/scope.hpp"

namespace keel::detail::trace {

struct Cut {
  ir::FunctionPtr function;  // Takes the given parameters, then an element of each input, then the captures.
  Values inputs;
  Values captures;
  Values checks;  // Of the arrays that were copied in.

  [[nodiscard]] std::vector<Type> types() const { return ir::types_of(*function, function->results()); }
};

/// A parameter that stands for the element of an array at the function's index.
struct Element {
  Value parameter;
  Value array;
};

/// The function from `parameters` of `scope` to `results`. With `elements`, the parameters are the index.
Cut cut(const Scope& scope, Fields parameters, Fields results, Location source, std::span<const Element> elements = {});

/// The function of one guard, branch or loop that stands outside any lambda. Its parameters are the index.
Cut cut(const Term& root);

}  // namespace keel::detail::trace
