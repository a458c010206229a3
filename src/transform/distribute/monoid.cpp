#include "transform/distribute/monoid.hpp"

#include "analysis/operators.hpp"

namespace keel::detail::distribute {

Monoid::Monoid(Distributor& d, const ir::Node& node)
    : out_(d.out), width_(node.types.size()), types_(node.types), captures_(d.whole(node.captures())) {
  const ir::Function* const own = ir::function_of(node.operation);
  for (const Op op : analysis::OperatorTraits(own, width_).basic)
    nothing_.push_back(analysis::neutral(op, types_[nothing_.size()]));
  const bool is_basic = !nothing_.empty();
  if (!is_basic) types_.push_back(Type::boolean);
  nothing_.resize(types_.size());

  ir::Builder b;
  const Scalars left = scalars(b, b.parameters(types_)), right = scalars(b, b.parameters(types_));
  const Scalars captures =
      scalars(b, collect(captures_, [&](Ref ref) { return b.parameter(out_.graph.type_of(ref), out_[ref].rank()); }));
  const auto both = [&] {
    return own != nullptr ? lifted(call(b, *own, joined(lowered(left), lowered(right), captures))) : right;
  };
  const auto either = [&] {
    std::size_t k = 0;
    return collect(right, [&](const Scalar& field) { return select(right.back(), field, left[k++]); });
  };
  ir::Ids results = ids_of(b, is_basic ? both() : branch(left.back() & right.back(), both, either));
  combine_ = std::move(b).finish(std::move(results));
}

Scalars Monoid::nothing(ir::Builder& b) const {
  Scalars element;
  for (std::size_t k = 0; k < types_.size(); ++k) element.emplace_back(b, b.constant(types_[k], nothing_[k]));
  return element;
}

Scalars Monoid::lifted(std::span<const Scalar> value) const {
  Scalars element = joined(value);
  if (ir::Builder& b = value[0].builder(); types_.size() > width_) element.emplace_back(b, b.boolean(true));
  return element;
}

Scalars Monoid::lowered(Scalars element) const {
  if (types_.size() > width_) element.pop_back();
  return element;
}

Scalars Monoid::only_if(const Scalar& is_there, std::span<const Scalar> element) const {
  Scalars chosen = nothing(is_there.builder());
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = select(is_there, element[k], chosen[k]);
  return chosen;
}

Scalars Monoid::join(std::span<const Scalar> left, std::span<const Scalar> right, const Scalars& in) const {
  return call(left[0].builder(), *combine_, joined(left, right, std::span(in).last(captures_.size())));
}

Refs Monoid::nothing() const {
  Refs element;
  for (std::size_t k = 0; k < types_.size(); ++k) element.push_back(out_.constant(types_[k], nothing_[k]));
  return element;
}

Refs Monoid::lifted(const Refs& arrays) const {
  if (types_.size() == width_) return arrays;
  const Refs shape = out_.shape_of(arrays[0]);
  return out_.map(shape, arrays, {},
                  [&](ir::Builder& /*b*/, const Scalars& in) { return lifted(std::span(in).last(width_)); });
}

Refs Monoid::fold(const Refs& arrays) const {
  const Refs shape = out_.shape_of(arrays[0]);
  return out_.add(ir::Fold{{.combine = combine_, .end_axis = 1}}, types_,
                  {arrays, {}, captures_, std::span(shape).subspan(1)});
}

Refs Monoid::fold_ranks(const Refs& partial, const Test& counts, Ref key, Ref own_key) const {
  const bool has_keys = key != own_key;
  const Refs all = out_.gather_each("a partial result of each rank", joined(partial, has_keys ? Refs{key} : Refs{}));
  if (!counts) return fold(all);
  const Refs shape = out_.shape_of(all[0]);
  return fold(out_.map(shape, all, {out_.rank, own_key}, [&](ir::Builder& /*b*/, const Scalars& in) {
    const std::span rest = std::span(in).subspan(shape.size() + types_.size());
    return only_if(counts(in[0], has_keys ? rest[0] : in.back(), in[in.size() - 2], in.back()),
                   std::span(in).subspan(shape.size()));
  }));
}

}  // namespace keel::detail::distribute
