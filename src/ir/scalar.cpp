#include "ir/scalar.hpp"

#include "ir/splice.hpp"

namespace keel::detail::ir {

Scalars scalars(Builder& builder, std::span<const Id> ids) {
  return collect(ids, [&](Id id) { return Scalar(builder, id); });
}

Ids ids_of(Builder& builder, std::span<const Scalar> values) {
  return collect(values, [&](const Scalar& value) { return value.id(builder); });
}

Scalars call(Builder& builder, const Function& function, std::span<const Scalar> arguments) {
  return scalars(builder, splice(builder, function, ids_of(builder, arguments)));
}

Scalars branch(const Scalar& condition, const std::function<Scalars()>& if_true,
               const std::function<Scalars()>& if_false) {
  Builder& b = condition.builder();
  return scalars(b, b.branch(
                        condition.id(b), [&] { return ids_of(b, if_true()); }, [&] { return ids_of(b, if_false()); }));
}

Scalars for_loop(const Scalar& begin, const Scalar& end, const Scalars& state,
                 const std::function<Scalars(const Scalar&, const Scalars&)>& step) {
  Builder& b = end.builder();
  const Id body = b.open_region();
  const Scalar index(b, b.parameter(Type::i64));
  b.close_region(ids_of(b, step(index, scalars(b, b.parameters(collect(state, &Scalar::type))))));
  return scalars(b, b.control(Op::for_loop, ids_of(b, joined(Scalars{begin, end}, state)), {body, none}));
}

}  // namespace keel::detail::ir
