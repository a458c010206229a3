// Gives each sum of products the form that suits its sizes.
//
//   few terms                 a map that adds them in straight code, and fuses like any other
//   a matrix and few vectors  a fold along the matrix's own order of axes
//   two large matrices        a call of the device's routine, if it has one
//   any other two matrices    a map with a nested fold, which is tiled in registers
#include <algorithm>

#include "transform/contractions/product.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

constexpr std::int64_t max_unrolled_terms = 8;

/// Matrices up to this size fill too little of a routine's tiles.
constexpr std::int64_t max_tiny_side = 16;

/// A matrix with this few rows or columns is multiplied as so many vectors.
constexpr double max_thin_side = 4;

/// Routines count in `int`.
constexpr double max_extent = 0x1p31 - 1;

/// A sum is cut into pieces no longer than this, within which a routine may add its terms one by one.
constexpr std::int64_t max_piece = 1 << 14;

/// All variables, with the summed ones from axis `place` on. Nothing if that is `none`.
Ids with_sum_at(const Contraction& sum, Id place) {
  const Ids kept = sum.kept();
  return place == ir::none ? Ids{} : joined(std::span(kept).first(place), sum.summed(), std::span(kept).subspan(place));
}

class Lowering {
 public:
  Lowering(Rewriter& out, Assumptions& assumptions, const tuning::Target& target, const tuning::Options& options)
      : out_(out), assumptions_(assumptions), target_(target), options_(options) {}

  std::optional<Ref> operator()(const Contraction& sum, Id place) {
    const auto is_empty = [&](Ref extent) { return is_below(Refs{extent}, 1); };
    if (std::ranges::any_of(sum.extents(), is_empty)) return std::nullopt;
    const std::optional<Roles> roles = find_roles(sum, [&](Ref extent) { return is_below(Refs{extent}, 2); });
    if (!roles) return std::nullopt;
    if (roles->rows.empty() || roles->columns.empty()) return by_fold(sum, *roles, place);

    const bool forces_routine = options_.forces("libraries", "on");
    if (const std::optional<Ref> unrolled = forces_routine ? std::nullopt : with_few_terms(sum, *roles))
      return unrolled;
    if (const std::optional<Ref> called =
            forces_routine || suits_routine(sum, *roles) ? by_routine(sum, *roles) : std::nullopt)
      return called;
    if (const std::optional<Ref> folded = by_fold(sum, *roles, place)) return folded;
    return place != ir::none && roles->depth.size() == 1 ? std::optional(as_nested_fold(out_, sum)) : std::nullopt;
  }

 private:
  /// Whether the product of extents is known, and below a number.
  bool is_below(const Refs& extents, double number) {
    const std::optional<Scalar> size = assumptions_.size_of(out_.graph, extents);
    return size && assumptions_.holds(*size < assumptions_.real(number));
  }

  /// An extent that is known, which the plan then depends on.
  std::int64_t pinned(Ref extent) { return assumptions_.pin(*assumptions_.value_of(out_.graph, extent)); }

  std::optional<Ref> with_few_terms(const Contraction& sum, const Roles& roles) {
    const auto is_within = [&](const Ids& variables, std::int64_t limit) {
      return is_below(sum.extents_of(variables), static_cast<double>(limit + 1));
    };
    const bool is_tiny = is_within(roles.rows, max_tiny_side) && is_within(roles.columns, max_tiny_side);
    if (sum.summed().size() > 1 || !is_within(roles.depth, is_tiny ? max_tiny_side : max_unrolled_terms) ||
        is_below(sum.extents_of({{sum.kept().back()}}), static_cast<double>(target_.products.min_unrolled_row)))
      return std::nullopt;
    return as_terms(out_, sum, pinned(sum.extents().back()));
  }

  /// The fold goes through the larger operand in its own order. It has a field for each of the few vectors that it
  /// meets. A factor that is computed for each term is left alone, since memory is then not
  /// what takes the time.
  std::optional<Ref> by_fold(const Contraction& sum, const Roles& roles, Id place) {
    const bool has_few_columns =
        roles.columns.empty() || (!roles.rows.empty() && is_below(sum.extents_of(roles.columns), max_thin_side + 1));
    const Ids& few = has_few_columns ? roles.columns : roles.rows;
    const int large = has_few_columns ? roles.left : 1 - roles.left;
    const std::optional<Contraction::Operand> matrix = sum.operand(out_.graph, large),
                                              vectors = sum.operand(out_.graph, 1 - large);
    if (!matrix || !vectors || few.size() > 1 || !is_below(sum.extents_of(few), max_thin_side + 1) ||
        sum.extents().size() > max_rank)
      return std::nullopt;

    const Ids wanted = joined(roles.batch, has_few_columns ? roles.rows : roles.columns, roles.depth);
    Ids order = roles.batch;
    std::erase_if(order, [&](Id variable) { return sum.depends(large, variable); });
    for (const Contraction::Operand::Axis& axis : matrix->axes) {
      if (std::ranges::count(wanted, axis.variable) > std::ranges::count(order, axis.variable))
        order.push_back(axis.variable);
    }
    const auto is_summed = [&](Id variable) { return variable >= sum.kept().size(); };
    const auto first = std::ranges::find_if(order, is_summed);
    if (!std::ranges::is_permutation(std::span(first, order.end()).first(roles.depth.size()), roles.depth) ||
        (few.empty() && order == with_sum_at(sum, place)))
      return std::nullopt;
    if (few.empty()) return as_fold(out_, sum, order);
    const std::int64_t count = pinned(sum.extents()[few[0]]);
    if (!is_summed(order.back()) || vectors->axes.back().variable == order.back())
      return as_fold_of_fields(out_, sum, order, few[0], count);
    Ids own = joined(few, order);
    std::erase_if(own, [&](Id variable) { return !sum.depends(1 - large, variable); });
    return as_fold_of_fields(out_, with_stored_factor(out_, sum, 1 - large, own, sum.type()), order, few[0], count);
  }

  /// A routine's tiles stay mostly empty if both sides are thin, or if one is very thin and the sums are long.
  bool suits_routine(const Contraction& sum, const Roles& roles) {
    const auto thin_sides = [&](std::int64_t limit) {
      return std::ranges::count_if(std::array{roles.rows, roles.columns}, [&](const Ids& side) {
        return is_below(sum.extents_of(side), static_cast<double>(limit));
      });
    };
    return !options_.forces("libraries", "off") &&
           !is_below(sum.extents(), static_cast<double>(target_.products.min_work)) &&
           thin_sides(target_.products.min_side) < 2 &&
           (thin_sides(target_.products.min_long_side) == 0 ||
            is_below(sum.extents_of(roles.depth), static_cast<double>(target_.products.long_sum)));
  }

  std::optional<Ref> by_routine(const Contraction& sum, const Roles& roles) {
    for (const Ids& variables : {roles.batch, roles.rows, roles.columns}) {
      if (assumptions_.size_of(out_.graph, sum.extents_of(variables)) &&
          !is_below(sum.extents_of(variables), max_extent))
        return std::nullopt;
    }
    for (const ir::Product& routine :
         {product_of(out_.graph, sum, roles), ir::Product{sum.type(), sum.type(), sum.type(), sum.type()}}) {
      if (target_.offers(routine)) return as_product(out_, sum, roles, routine, piece_of(sum, roles));
    }
    return std::nullopt;
  }

  /// The length of the pieces to cut each sum into, unless it stays whole. Few and small results of long sums would
  /// leave most of the device idle.
  std::optional<Ref> piece_of(const Contraction& sum, const Roles& roles) {
    constexpr std::int64_t tile = 128, min_piece = 1024, alignment = 64, min_aspect = 8;
    const auto length_of = [&](const Scalars& in) {
      const Scalar &depth = in[3], tiles = max(in[0] * ((in[1] + tile - 1) / tile) * ((in[2] + tile - 1) / tile), 1);
      const Scalar shared = max(depth / max(Scalar(target_.products.wanted_tiles) / tiles, 1), min_piece);
      const Scalar length = min(select(max(in[1], in[2]) * min_aspect <= depth, shared, depth), max_piece);
      const Scalar pieces = max((depth + length - 1) / max(length, 1), 1);
      return max(((depth + pieces - 1) / pieces + alignment - 1) / alignment * alignment, 1);
    };
    const std::array parts{roles.batch, roles.rows, roles.columns, roles.depth};
    if (!assumptions_.size_of(out_.graph, sum.extents())) {
      return out_.compute(collect(parts, [&](const Ids& variables) { return out_.product(sum.extents_of(variables)); }),
                          [&](const Scalars& in) { return Scalars{length_of(in)}; })[0];
    }
    const Scalars counts = collect(parts, [&](const Ids& variables) {
      return assumptions_.size_of(out_.graph, sum.extents_of(variables))->as(Type::i64);
    });
    const Scalar length = length_of(counts);
    return assumptions_.holds(length < counts[3]) ? std::optional(assumptions_.add_node(out_, length)) : std::nullopt;
  }

  Rewriter& out_;
  Assumptions& assumptions_;
  const tuning::Target& target_;
  const tuning::Options& options_;
};

/// A product that is only rounded to 16 bits is rounded by its routine.
std::optional<Refs> with_rounding(Rewriter& out, const ir::Node& old, const std::vector<int>& users,
                                  const tuning::Target& target) {
  const auto* map = old.as<ir::Map>();
  if (map == nullptr || old.inputs().size() != 1 || old.types.size() != 1 || !is_narrow_float(old.types[0]) ||
      users[old.inputs()[0].node] != 1 || !old.checks().empty())
    return std::nullopt;
  const ir::Instruction& cast = (*map->function)[map->function->results()[0]];
  ir::Node call = out[out(old.inputs()[0])];
  if (cast.op != Op::cast || ir::operand_of(old, cast.operands[0]) != old.inputs()[0] ||
      ir::routine_of<ir::Product>(call) == nullptr || call.home != out.home)
    return std::nullopt;
  ir::Routine& routine = std::get<ir::Call>(call.operation).routine;
  call.types[0] = std::get<ir::Product>(routine).result = old.types[0];
  return target.offers(routine) ? std::optional(out.put(std::move(call))) : std::nullopt;
}

}  // namespace

ir::Graph lower_contractions(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                             const tuning::Options& options) {
  const std::vector<int> users = graph.user_counts();
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& node) {
    const std::optional<Refs> rounded = with_rounding(out, node, users, target);
    const auto is_true = [&](Ref condition) {
      const std::optional<Scalar> known = assumptions.value_of(out.graph, condition);
      return known && assumptions.holds(*known);
    };
    return rounded ? rounded : replace_contractions(out, node, Lowering(out, assumptions, target, options), is_true);
  });
}

ir::Graph align_contractions(const ir::Graph& graph) {
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& node) {
    return replace_contractions(out, node, [&](const Contraction& sum, Id /*place*/) -> std::optional<Ref> {
      const std::array operands{sum.operand(out.graph, 0), sum.operand(out.graph, 1)};
      if (!operands[0] || !operands[1] || sum.extents().size() > max_rank) return std::nullopt;
      const auto is_split_by = [&](Id variable) {
        return operands[0]->axes[0].variable == variable || operands[1]->axes[0].variable == variable;
      };
      return as_fold(
          out, sum,
          with_sum_at(sum, !is_split_by(0) && is_split_by(sum.summed()[0]) ? 0 : static_cast<Id>(sum.kept().size())));
    });
  });
}

}  // namespace keel::detail::transform
