// Finds sums of products in their two spellings: a fold of a map that multiplies, and a nested fold that does. Views,
// conversions and maps that repeat their elements are seen through, down to the arrays that they read.
#include <algorithm>

#include "analysis/operators.hpp"
#include "ir/splice.hpp"
#include "transform/contractions/contraction.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

constexpr int max_depth = 8;

bool is_summable(Type type) { return size_of(type) >= 4; }

/// Whether a nested fold adds up products, and can be taken out of its map.
bool is_nested_sum(const ir::Function& function, Id id) {
  const ir::Instruction& fold = function[id];
  if (fold.op != Op::reduce || fold.may_fail || fold.home != 0) return false;
  const Ids& terms = function.regions[fold.regions[0]].results;
  return terms.size() == 1 && function[terms[0]].op == Op::multiply && is_summable(function[terms[0]].type) &&
         analysis::basic_operations(function, fold.regions[1]) == std::vector{Op::add};
}

bool is_fold_of_products(const ir::Graph& graph, const ir::Node& node) {
  const auto* fold = node.as<ir::Fold>();
  if (fold == nullptr || fold->segmented || node.rank() == 0 || node.types.size() != 1 || !is_summable(node.types[0]))
    return false;
  Ref terms = node.inputs()[0];
  for (int depth = 0; depth < max_depth && graph[terms].as<ir::Reindex>() != nullptr; ++depth)
    terms = graph[terms].inputs()[terms.result];
  const auto* map = graph[terms].as<ir::Map>();
  return map != nullptr && (*map->function)[map->function->results()[terms.result]].op == Op::multiply &&
         analysis::OperatorTraits(fold->combine.get(), 1).basic == std::vector{Op::add};
}

/// Writes the elements of arrays in terms of those that they are made of.
class Expander {
 public:
  Expander(const ir::Graph& graph, std::size_t variables)
      : graph_(graph), f(graph, std::vector(variables, Type::i64)) {}

  /// The first map on the way is seen through whatever it does, if `is_product`.
  Scalar element(Ref array, const Scalars& index, bool is_product = false, int depth = 0) {
    const ir::Node& node = graph_[array];
    const auto* view = node.as<ir::Reindex>();
    if (node.rank() == 0) return f.capture(array);
    if (depth == max_depth || (view == nullptr && !is_transparent(array, is_product))) return f.load(array, index);
    std::ranges::copy_if(joined(node.checks(), node.shape()), std::back_inserter(checks),
                         [&](Ref ref) { return !graph_.is_given(ref); });
    if (view != nullptr) {
      Scalars from;
      for (const Id axis : view->axes) {
        const Scalar offset = f.capture(ir::offset(node, from.size()));
        from.push_back(axis == ir::none ? offset : index[axis] * f.capture(ir::step(node, from.size())) + offset);
      }
      return element(node.inputs()[array.result], from, is_product, depth + 1);
    }
    const ir::Function& function = *node.as<ir::Map>()->function;
    const Scalars arguments =
        joined(index, collect(node.inputs(), [&](Ref input) { return element(input, index, false, depth + 1); }),
               collect(node.captures(), [&](Ref value) { return f.capture(value); }));
    return {f.builder(),
            ir::splice(f.builder(), function, ir::ids_of(f.builder(), arguments),
                       std::span(function.results()).subspan(array.result, 1), loads(function, depth + 1))[0]};
  }

  /// Sees through the arrays that a function loads from.
  ir::Substitute loads(const ir::Function& function, int depth = 0) {
    return [this, &function, depth](Id id, const Ids& operands) -> std::optional<Id> {
      if (function[id].op != Op::load) return std::nullopt;
      return element(*f.captured({f.builder(), operands[0]}), ir::scalars(f.builder(), std::span(operands).subspan(1)),
                     false, depth)
          .id();
    };
  }

  std::optional<Contraction> finish(const Scalar& product, Refs extents, std::size_t rank) && {
    const ir::Instruction multiply = f.builder()[product.id()];
    if (multiply.op != Op::multiply || multiply.may_fail) return std::nullopt;
    return Contraction(std::move(f).finish(ir::scalars(f.builder(), multiply.operands)), std::move(extents),
                       static_cast<Id>(rank));
  }

 private:
  [[nodiscard]] bool is_transparent(Ref array, bool is_product) const {
    const ir::Node& node = graph_[array];
    const auto* map = node.as<ir::Map>();
    if (map == nullptr || map->function->may_fail() || map->function->has_loop()) return false;
    const ir::Function& function = *map->function;
    const ir::Instruction& result = function[function.results()[array.result]];
    const bool widens = result.op == Op::cast && function[result.operands[0]].op == Op::parameter &&
                        size_of(function[result.operands[0]].type) < size_of(result.type);
    return is_product || widens || !follows_all_axes(array);
  }

  [[nodiscard]] bool follows_all_axes(Ref array) const {
    return followed_axes(array, 0) == (1U << graph_[array].rank()) - 1;
  }

  /// A bit for each axis along which the elements may differ.
  [[nodiscard]] unsigned followed_axes(Ref array, int depth) const {
    const ir::Node& node = graph_[array];
    const unsigned all = (1U << node.rank()) - 1;
    const auto* map = node.as<ir::Map>();
    const auto* view = node.as<ir::Reindex>();
    if (depth == max_depth / 2 || (map == nullptr && view == nullptr)) return all;
    unsigned axes = 0;
    if (view != nullptr) {
      for (const Id axis : view->axes) axes |= axis != ir::none ? 1U << axis : 0;
      return axes;
    }
    const std::vector<bool> is_needed =
        ir::needed_by(*map->function, std::span(map->function->results()).subspan(array.result, 1));
    for (std::size_t k = 0; k < node.rank() + node.inputs().size() && axes != all; ++k) {
      if (is_needed[map->function->parameters()[k]])
        axes |= k < node.rank() ? 1U << k : followed_axes(node.inputs()[k - node.rank()], depth + 1);
    }
    return axes;
  }

  const ir::Graph& graph_;

 public:
  ir::FunctionWriter f;
  Refs checks;  // Of the nodes that it has seen through.
};

std::optional<Refs> replace_fold(Rewriter& out, const ir::Node& node, const ContractionRule& rule) {
  const ir::Fold& fold = *node.as<ir::Fold>();
  const Refs space = out.shape_of(node.inputs()[0]);
  const std::span summed = std::span(space).first(fold.end_axis).subspan(fold.first_axis);
  Expander expander(out.graph, space.size());
  const std::span variables(expander.f.leading());
  const Scalars index = joined(variables.first(fold.first_axis), variables.subspan(node.rank()),
                               variables.first(node.rank()).subspan(fold.first_axis));
  const Scalar product = expander.element(node.inputs()[0], index, true);
  out.checks = joined(node.checks(), expander.checks);
  const std::optional<Contraction> sum = std::move(expander).finish(product, joined(node.shape(), summed), node.rank());
  const std::optional<Ref> total = sum ? rule(*sum, fold.first_axis) : std::nullopt;
  if (!total) return std::nullopt;
  if (!fold.has_initial || out.graph.is_constant(ir::initial(node)[0], 0)) return Refs{*total};
  return out.map(joined(node.shape()),
                 [&](ir::FunctionWriter& f) { return Scalars{f.capture(ir::initial(node)[0]) + f.element(*total)}; });
}

class NestedSums {
 public:
  NestedSums(Rewriter& out, ir::Node map, const std::function<bool(Ref)>& is_true)
      : out_(out),
        is_true_(is_true),
        node_(std::move(map)),
        function_(*node_.as<ir::Map>()->function),
        accesses_(function_) {}

  std::optional<Refs> replace(const ContractionRule& rule) {
    for (Id id = 0; id < function_.values.size(); ++id) {
      const std::optional<Contraction> sum = is_nested_sum(function_, id) ? contraction_of(id) : std::nullopt;
      if (const std::optional<Ref> total = sum ? rule(*sum, ir::none) : std::nullopt) totals_[id] = *total;
    }
    if (totals_.empty()) return std::nullopt;
    if (const std::optional<Ref> total =
            function_.results().size() == 1 ? total_of(function_.results()[0]) : std::nullopt)
      return Refs{*total};
    out_.checks = joined(node_.checks());
    const auto write = [&](ir::FunctionWriter& f) {
      const auto load_total = [&](Id id, const Ids& /*operands*/) -> std::optional<Id> {
        if (totals_.contains(id)) return ir::none;
        const std::optional<Ref> total = total_of(id);
        return total ? std::optional(f.element(*total).id()) : std::nullopt;
      };
      ir::Builder& b = f.builder();
      return ir::scalars(
          b, ir::splice(b, function_, ir::ids_of(b, f.arguments_of(node_)), function_.results(), load_total));
    };
    return out_.map(joined(node_.shape()), write, node_.as<ir::Map>()->is_stencil);
  }

 private:
  std::optional<Contraction> contraction_of(Id id) {
    const ir::Instruction& fold = function_[id];
    const std::span inputs = std::span(function_.parameters()).subspan(node_.rank(), node_.inputs().size());
    const std::optional<Ref> length = length_of(fold);
    if (!length || accesses_.depends(id, inputs)) return std::nullopt;
    Expander expander(out_.graph, node_.rank() + 1);
    ir::FunctionWriter& f = expander.f;
    const Ids variables = ir::ids_of(f.builder(), f.leading());
    const Ids arguments = joined(std::span(variables).first(node_.rank()), Ids(inputs.size(), ir::none),
                                 collect(node_.captures(), [&](Ref value) { return f.capture(value).id(); }));
    const Id product =
        ir::splice_inner(f.builder(), function_, arguments, fold.regions[0], std::span(variables).last(1),
                         function_.regions[fold.regions[0]].results, expander.loads(function_))[0];
    out_.checks = joined(node_.checks(), expander.checks);
    return std::move(expander).finish({f.builder(), product}, joined(node_.shape(), Refs{*length}), node_.rank());
  }

  /// The number of a nested fold's terms, if all elements have as many. A negative one in a saved program counts as 0.
  std::optional<Ref> length_of(const ir::Instruction& fold) {
    const Id length = function_.unguarded(fold.operands[0]);
    if (function_[length].op == Op::constant)
      return out_.integer(std::max<std::int64_t>(ir::from_word<std::int64_t>(function_[length].immediate), 0));
    const std::optional<Ref> captured = ir::operand_of(node_, length);
    return captured && out_[*captured].rank() == 0 ? captured : std::nullopt;
  }

  /// The array that a value is an element of: the result of a fold that has been replaced, perhaps added to zero, and
  /// perhaps zero where the fold has no terms. A contraction's own sum already starts from zero.
  [[nodiscard]] std::optional<Ref> total_of(Id id) const {
    const auto is_zero = [&](Id value) {
      return function_[value].op == Op::constant && function_[value].immediate == 0;
    };
    const ir::Instruction& value = function_[function_.unguarded(id)];
    if (function_[id].may_fail) return std::nullopt;
    if (value.op == Op::add && is_zero(value.operands[1])) return total_of(value.operands[0]);
    if (value.op == Op::result && totals_.contains(value.operands[0])) return totals_.at(value.operands[0]);
    if (value.op != Op::select || !is_zero(value.operands[2])) return std::nullopt;
    const std::optional<Ref> total = total_of(value.operands[1]);
    if (const std::optional<Ref> captured = ir::operand_of(node_, value.operands[0]))
      return total && is_true_(*captured) ? total : std::nullopt;
    const ir::Instruction& test = function_[value.operands[0]];
    const auto tests_its_length = [&](const auto& replaced) {
      return replaced.second == total && test.op == Op::less && is_zero(test.operands[0]) &&
             test.operands[1] == function_[replaced.first].operands[0];
    };
    return std::ranges::any_of(totals_, tests_its_length) ? total : std::nullopt;
  }

  Rewriter& out_;
  const std::function<bool(Ref)>& is_true_;
  ir::Node node_;
  const ir::Function& function_;
  analysis::Accesses accesses_;
  std::map<Id, Ref> totals_;  // By nested fold.
};

}  // namespace

bool may_contract(const ir::Graph& graph, const ir::Node& node) {
  const auto* map = node.as<ir::Map>();
  for (Id id = 0; map != nullptr && node.rank() > 0 && id < map->function->values.size(); ++id) {
    if (is_nested_sum(*map->function, id)) return true;
  }
  return is_fold_of_products(graph, node);
}

std::optional<Refs> replace_contractions(Rewriter& out, const ir::Node& old, const ContractionRule& rule,
                                         const std::function<bool(Ref)>& is_true) {
  if (!may_contract(out.old, old)) return std::nullopt;
  std::optional<Refs> replaced = old.as<ir::Fold>() != nullptr
                                     ? replace_fold(out, out.translated(old), rule)
                                     : NestedSums(out, out.translated(old), is_true).replace(rule);
  out.checks.clear();
  return replaced;
}

}  // namespace keel::detail::transform
