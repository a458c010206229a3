#include "ir/segments.hpp"

namespace keel::detail::ir {

Id check_offset(Builder& builder, Id k, Id previous, Id offset, Id count, Id extent, bool allow_empty,
                Location source) {
  const Id zero = builder.integer(0);
  const Id is_first = builder.apply(Op::equal, {k, zero});
  const Id least =
      builder.select(builder.apply(Op::equal, {k, count}), extent, builder.apply(Op::max, {previous, zero}));
  const Id most = builder.select(is_first, zero, extent);
  const Id rises = builder.apply(
      Op::bit_and, {builder.apply(Op::less_equal, {least, offset}), builder.apply(Op::less_equal, {offset, most})});
  const Id valid = builder.check(
      rises, Ids{extent, k, offset},
      {ErrorKind::shape, source, "the offsets of segments must rise from 0 to the extent, {}, but offset {} is {}"});
  if (allow_empty) return valid;
  const Id filled = builder.apply(Op::bit_or, {is_first, builder.apply(Op::less, {previous, offset})});
  return builder.check(builder.apply(Op::guard, {valid, filled}), Ids{builder.subtract(k, builder.integer(1))},
                       {ErrorKind::shape, source, "segment {} is empty, and its fold has no initial value"});
}

}  // namespace keel::detail::ir
