// The matrix product: a nested fold for each element of the result.
#include <fmt/format.h>

#include "trace/view.hpp"

namespace keel::detail {

Values matmul(Fields a, Fields b, Callback row_by_column, Location source) {
  const Fields left = trace::shape(a, source);
  const Fields right = trace::shape(b, source);
  const auto text = [&] {
    return fmt::format("matmul of shapes {} and {}: the rows of the first must be as long as the columns of the second",
                       ir::list_format(left.size()), ir::list_format(right.size()));
  };
  const Values checks = trace::check_shape(trace::as_int(left.back()) == trace::as_int(right[0]), ErrorKind::shape,
                                           source, text, joined(left, right));

  /// The line of an operand that runs along `axis`, at `position` on the other if it has one.
  const auto line = [&](Fields operand, std::size_t axis, const Value& position) {
    trace::View view(operand, source);
    view.shape = {left.back()};
    view.checks = checks;
    for (std::size_t k = 0; k < view.axes.size(); ++k) {
      view.axes[k] = k == axis ? 0 : ir::none;
      if (k != axis) view.offset(k) = position;
    }
    return view.finish();
  };
  const auto element = [&](Fields index) {
    return row_by_column(joined(line(a, left.size() - 1, index.front()), line(b, 0, index.back())));
  };
  const Values shape = joined(left.first(left.size() - 1), right.subspan(1));
  return trace::map_indexed({trace::new_shape(shape, source), checks}, {}, element, source);
}

}  // namespace keel::detail
