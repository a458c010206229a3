// Puts a graph back into the trace, which is the reverse of `flatten`.
#pragma once

#include "trace/flatten.hpp"
#include "trace/term.hpp"

namespace keel::detail::trace {

/// The results of a graph for `arguments`, which are for its first parameters. The others are `captured`.
Values inline_graph(const ir::Graph& graph, Fields arguments, std::span<const Argument> captured = {});

}  // namespace keel::detail::trace
