// Each array operation, for all rows at once.
#include <algorithm>
#include <numeric>

#include "ir/segments.hpp"
#include "transform/batch/batcher.hpp"

namespace keel::detail::transform {
namespace {

using ir::FunctionWriter;

Ids in_order(std::size_t count) {
  Ids axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

template <class T>
std::vector<T> permuted(std::span<const T> items, const Ids& order) {
  return collect(order, [&](Id k) { return items[k]; });
}

/// The index in an array of the element that has `index` when the axes are in `order`.
Scalars unpermuted(const Scalars& index, const Ids& order) {
  Scalars own = index;
  for (std::size_t k = 0; k < order.size(); ++k) own[order[k]] = index[k];
  return own;
}

}  // namespace

Refs Batcher::batch(Id id, const ir::Node& node) {
  if (node.as<ir::Map>() != nullptr) {
    return for_each(node.shape(), [&](FunctionWriter& f, const Place& place) {
      return call(f, node, place.row,
                  joined(place.index, collect(node.inputs(), [&](Ref input) { return element(f, input, place); })));
    });
  }
  if (node.as<ir::Reshape>() != nullptr) {
    const Refs arrays = collect(node.inputs(), [&](Ref input) { return of_all_rows(input); });
    return out_.add(ir::Reshape{}, node.types, {.inputs = arrays, .shape = shape_for(node.shape())});
  }
  if (node.as<ir::Reindex>() != nullptr) return batch_view(node);
  if (node.as<ir::Update>() != nullptr) return batch_update(node);
  if (node.as<ir::Permute>() != nullptr) return batch_permute(node);
  if (node.as<ir::Sort>() != nullptr) return batch_sort(node);
  if (node.as<ir::Filter>() != nullptr) return batch_filter(id, node);
  if (node.as<ir::Control>() != nullptr) return {batch_control(id, node)};
  if (node.as<ir::Result>() != nullptr)
    return old_[ir::source_of(node)].as<ir::Filter>() != nullptr ? batch_side_of_filter(node)
                                                                 : Refs{batch_result(node)};
  if (ir::combining_of(node.operation) != nullptr) return batch_combining(node);
  ensure(ir::routine_of<ir::Fourier>(node) != nullptr && !is_flat(node.shape()), "a node that cannot be batched");
  return with_leading_axes(node);
}

/// For an operation that takes leading axes as a batch.
Refs Batcher::with_leading_axes(const ir::Node& node) {
  const Refs inputs = collect(node.inputs(), [&](Ref input) { return of_all_rows(input); });
  return out_.add(node.operation, node.types, {.inputs = inputs, .shape = shape_for(node.shape())});
}

// It stays a view if each offset is the same in all rows, or is a row's index on an axis that is not walked.
Refs Batcher::batch_view(const ir::Node& node) {
  const Ids& axes = node.as<ir::Reindex>()->axes;
  const bool source_varies = variance_.any_varies(node.inputs());
  const auto rank = static_cast<Id>(rows_.size());
  bool is_view = !is_flat(node.shape()) && (!source_varies || are_regular(node.inputs()));
  ir::Reindex view{in_order(source_varies ? rank : 0)};
  Refs placement;
  for (std::size_t k = 0; k < view.axes.size(); ++k) extend(placement, Refs{out_.integer(0), out_.integer(1)});
  for (std::size_t k = 0; k < axes.size() && is_view; ++k) {
    const auto index = std::ranges::find(indices_, ir::offset(node, k));
    const bool follows_row = axes[k] == ir::none && index != indices_.end();
    is_view = follows_row || !variance_.any_varies(ir::placement(node).subspan(2 * k, 2));
    view.axes.push_back(follows_row           ? static_cast<Id>(index - indices_.begin())
                        : axes[k] == ir::none ? ir::none
                                              : rank + axes[k]);
    extend(placement,
           follows_row ? Refs{out_.integer(0), out_.integer(1)} : out_(ir::placement(node).subspan(2 * k, 2)));
  }
  if (is_view) {
    const Refs inputs =
        collect(node.inputs(), [&](Ref input) { return source_varies ? of_all_rows(input) : out_(input); });
    return out_.add(view, node.types, {inputs, placement, {}, shape_for(node.shape())});
  }
  return for_each(node.shape(), [&](FunctionWriter& f, const Place& place) {
    const Place from = placed(f, node, axes, place);
    return collect(node.inputs(), [&](Ref input) { return element(f, input, from); });
  });
}

/// Where an element of a view or of an update lies in the whole array.
Batcher::Place Batcher::placed(FunctionWriter& f, const ir::Node& node, const Ids& axes, const Place& place) {
  Place whole{place.row, {}};
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Scalar offset = scalar(f, ir::offset(node, k), place.row);
    whole.index.push_back(
        axes[k] == ir::none ? offset : place.index[axes[k]] * scalar(f, ir::step(node, k), place.row) + offset);
  }
  return whole;
}

Refs Batcher::batch_update(const ir::Node& node) {
  const Ids& axes = node.as<ir::Update>()->axes;
  const Shape slice = old_[node.inputs()[0]].shape();
  const Refs into = collect(ir::into(node), [&](Ref array) { return of_all_rows(array, node.shape()); });
  const Refs values = collect(node.inputs(), [&](Ref input) { return of_all_rows(input, slice); });
  if (is_flat(node.shape()) || is_flat(slice) || variance_.any_varies(ir::placement(node))) {
    const Refs targets = for_each(slice, [&](FunctionWriter& f, const Place& place) {
      return Scalars{start_of(f, place.row, node.shape()) + offset_in(f, placed(f, node, axes, place), node.shape())};
    });
    return out_.add(
        ir::Permute{.collides = false, .keeps_rows = !is_flat(node.shape()) && !is_flat(slice) && !rows_.empty()},
        node.types, {joined(targets, values), into, {}, shape_for(node.shape())});
  }
  ir::Update update{in_order(rows_.size())};
  Refs extras = into;
  for (std::size_t k = 0; k < rows_.size(); ++k) extend(extras, Refs{out_.integer(0), out_.integer(1)});
  for (const Id axis : axes) update.axes.push_back(axis == ir::none ? ir::none : static_cast<Id>(rows_.size()) + axis);
  return out_.add(update, node.types, {values, joined(extras, out_(ir::placement(node))), {}, shape_for(node.shape())});
}

/// The elements of all rows with the axes in `order`, and if wanted one more field with the number of their row.
Refs Batcher::with_rows(std::span<const Ref> fields, Shape shape, bool adds_row, const Ids& order) {
  const bool is_in_order = std::ranges::is_sorted(order);
  Refs all = is_in_order ? collect(fields, [&](Ref field) { return of_all_rows(field, shape); }) : Refs{};
  if (is_in_order && !adds_row) return all;
  return joined(all, for_each(permuted(shape, order), [&](FunctionWriter& f, const Place& place) {
                  Scalars elements = collect(is_in_order ? fields.first(0) : fields, [&](Ref field) {
                    return element(f, field, {place.row, unpermuted(place.index, order)});
                  });
                  if (adds_row) elements.push_back(row_number(f, place.row));
                  return elements;
                }));
}

/// A node's operator, on values whose last field is the number of their row, or -1 for one that stands for nothing.
FunctionWriter::Written Batcher::operator_with_rows(const ir::Node& node) {
  const std::vector types = joined(node.types, std::array{Type::i64});
  FunctionWriter f(out_.graph, joined(types, types));
  const Scalars left = joined(std::span(f.leading()).first(types.size())),
                right = joined(std::span(f.leading()).last(types.size()));
  const auto combined = [&] {
    const Scalars operands =
        joined(std::span(left).first(node.types.size()), std::span(right).first(node.types.size()));
    return joined(call(f, node, row_numbered(f, left.back()), operands), Scalars{left.back()});
  };
  const Scalars results = ir::branch(
      min(left.back(), right.back()) < 0,
      [&] {
        Scalars real;
        for (std::size_t k = 0; k < left.size(); ++k) real.push_back(select(left.back() < 0, right[k], left[k]));
        return real;
      },
      combined);
  return std::move(f).finish(results);
}

Refs Batcher::batch_permute(const ir::Node& node) {
  const Shape space = old_[ir::targets(node)].shape();
  const bool adds_row = variance_.any_varies(node.captures());
  ir::Permute permute = *node.as<ir::Permute>();
  permute.keeps_rows = !is_flat(node.shape()) && !is_flat(space) && !rows_.empty();
  Refs captures = adds_row ? Refs{} : out_(node.captures());
  if (adds_row) {
    const FunctionWriter::Written code = operator_with_rows(node);
    std::tie(permute.combine, captures) = std::tie(code.function, code.captures);
  }
  const Refs targets = for_each(space, [&](FunctionWriter& f, const Place& place) {
    const Scalar target = element(f, ir::targets(node), place);
    return Scalars{select(target < 0, -1, start_of(f, place.row, node.shape()) + target)};
  });
  const Refs values = with_rows(ir::values(node), space, adds_row, in_order(space.size()));
  const Refs into = with_rows(ir::into(node), node.shape(), adds_row, in_order(node.rank()));
  Refs results =
      out_.add(permute, out_.types_of(into), {joined(targets, values), into, captures, shape_for(node.shape())});
  results.resize(node.types.size());
  return results;
}

// A first key, which is where an element's line starts, keeps the lines of a flat array apart.
Refs Batcher::batch_sort(const ir::Node& node) {
  if (!is_flat(node.shape()) && are_regular(node.inputs())) return with_leading_axes(node);
  const Refs fields = joined(for_each(node.shape(),
                                      [&](FunctionWriter& f, const Place& place) {
                                        return Scalars{start_of(f, place.row, node.shape()) +
                                                       offset_in(f, place, node.shape()) - place.index.back()};
                                      }),
                             with_rows(node.inputs(), node.shape(), false, in_order(node.rank())));
  const Refs sorted = out_.add(ir::Sort{node.as<ir::Sort>()->keys + 1}, out_.types_of(fields),
                               {.inputs = fields, .shape = shape_for(node.shape())});
  return {sorted.begin() + 1, sorted.end()};
}

/// Offsets that cut all rows' elements of a space into lines. `start` says where a line starts within its row.
Ref Batcher::line_offsets(Shape space, Shape lines, const Body& start) {
  const Ref starts = out_.flattened(for_each(lines, [&](FunctionWriter& f, const Place& line) {
    return Scalars{start_of(f, line.row, space) + start(f, line)[0]};
  }))[0];
  const Ref count = out_.shape_of(starts)[0], total = out_.product(shape_for(space));
  return out_.map(out_.compute({count}, [](const Scalars& in) { return Scalars{in[0] + 1}; }), [&](FunctionWriter& f) {
    return ir::branch(
        f.leading()[0] < f.capture(count), [&] { return Scalars{f.load(starts, f.leading())}; },
        [&] { return Scalars{f.capture(total)}; });
  })[0];
}

/// The offsets of a segmented node for all rows, once each row's own have been checked.
Ref Batcher::segment_offsets(const ir::Node& node, Shape space) {
  const Ref offsets = ir::segments(node);
  const bool allows_empty = node.as<ir::Fold>() == nullptr || node.as<ir::Fold>()->has_initial;
  const Shape each = old_[offsets].shape();
  const auto offset = [&](FunctionWriter& f, const Scalars& row, const Scalar& k) {
    return element(f, offsets, {row, {k}}).as(Type::i64);
  };
  out_.checks.push_back(all_hold(for_each(each, [&](FunctionWriter& f, const Place& place) {
    const Scalar k = place.index[0];
    return Scalars{
        {f.builder(), ir::check_offset(f.builder(), k.id(), offset(f, place.row, max(k - 1, 0)).id(),
                                       offset(f, place.row, k).id(), (scalar(f, each[0], place.row) - 1).id(),
                                       scalar(f, space.back(), place.row).id(), allows_empty, node.source)}};
  })[0]));
  // A scan has no shape with the number of segments, so each of its lines gets one more, which is empty.
  const Shape outer = space.first(space.size() - 1);
  return line_offsets(space, node.as<ir::Fold>() != nullptr ? joined(node.shape()) : joined(outer, each),
                      [&](FunctionWriter& f, const Place& line) {
                        return Scalars{offset_in(f, line, outer) * scalar(f, space.back(), line.row) +
                                       offset(f, line.row, line.index.back())};
                      });
}

/// A fold or scan of lines that differ in length. The combined axes go last, and each line becomes a segment.
Refs Batcher::combine_segments(const ir::Node& node, bool adds_row, const Combine& combine) {
  const ir::Combining& along = *ir::combining_of(node.operation);
  const Shape space = old_[node.inputs()[0]].shape();
  Ids order = in_order(space.size());
  std::rotate(order.begin() + along.first_axis, order.begin() + along.end_axis, order.end());
  const Refs moved = permuted(space, order);
  const Shape lines = std::span(moved).first(space.size() - (along.end_axis - along.first_axis));
  const Ref offsets =
      along.segmented
          ? segment_offsets(node, space)
          : line_offsets(moved, lines, [&](FunctionWriter& f, const Place& line) {
              return Scalars{offset_in(f, line, lines) * size_in(f, line.row, std::span(moved).subspan(lines.size()))};
            });
  const Refs elements = out_.flattened(with_rows(node.inputs(), space, adds_row, order));
  if (node.as<ir::Fold>() != nullptr) {
    const Refs shape = shape_for(node.shape());
    return out_.reshape(combine(elements, 0, 1, {offsets}, {out_.product(shape)}), shape);
  }
  const Refs scanned = combine(elements, 0, 1, {offsets}, out_.shape_of(elements[0]));
  if (std::ranges::is_sorted(order)) return out_.reshape(scanned, shape_for(node.shape()));
  return for_each(node.shape(), [&](FunctionWriter& f, const Place& place) {
    const Scalar position =
        start_of(f, place.row, moved) + offset_in(f, {place.row, permuted<Scalar>(place.index, order)}, moved);
    return collect(scanned, [&](Ref field) { return f.load(field, {position}); });
  });
}

// An operator or an initial value that varies needs each element's row. The initial value is then joined afterwards.
Refs Batcher::batch_combining(const ir::Node& node) {
  const ir::Combining& along = *ir::combining_of(node.operation);
  const bool adds_row = variance_.any_varies(joined(node.captures(), ir::initial(node)));
  const Combine combine = [&](const Refs& elements, Id first_axis, Id end_axis, const Refs& offsets,
                              const Refs& shape) {
    ir::Operation operation = node.operation;
    ir::Combining& own = node.as<ir::Fold>() != nullptr ? static_cast<ir::Combining&>(std::get<ir::Fold>(operation))
                                                        : std::get<ir::Scan>(operation);
    own = {along.combine, first_axis, end_axis, along.has_initial, !offsets.empty()};
    if (!adds_row)
      return out_.add(operation, node.types,
                      {elements, joined(out_(ir::initial(node)), offsets), out_(node.captures()), shape});
    const FunctionWriter::Written code = operator_with_rows(node);
    own.combine = code.function;
    Refs nothing = collect(ir::initial(node), [&](Ref field) { return out_.constant(old_.type_of(field), 0); });
    if (along.has_initial) nothing.push_back(out_.integer(-1));
    return out_.add(operation, out_.types_of(elements), {elements, joined(nothing, offsets), code.captures, shape});
  };

  const Shape space = old_[node.inputs()[0]].shape();
  const auto rank = static_cast<Id>(rows_.size());
  const Refs offsets = along.segmented ? Refs{ir::segments(node)} : Refs{};
  Refs results = is_flat(space) || is_flat(node.shape()) || variance_.any_varies(offsets)
                     ? combine_segments(node, adds_row, combine)
                     : combine(with_rows(node.inputs(), space, adds_row, in_order(space.size())),
                               rank + along.first_axis, rank + along.end_axis, out_(offsets), shape_for(node.shape()));
  if (!adds_row || !along.has_initial) return results.resize(node.types.size()), results;
  return for_each(node.shape(), [&](FunctionWriter& f, const Place& place) {
    Scalars initial = collect(ir::initial(node), [&](Ref field) { return scalar(f, field, place.row); });
    const Scalars total =
        collect(std::span(results).first(initial.size()), [&](Ref field) { return f.element(field); });
    const bool goes_last = node.as<ir::Scan>() != nullptr && node.as<ir::Scan>()->from_right;
    return ir::branch(
        f.element(results.back()) < 0, [&] { return initial; },
        [&] { return call(f, node, place.row, goes_last ? joined(total, initial) : joined(initial, total)); });
  });
}

// One filter takes all rows, and keeps their order. A fold counts what each row keeps.
Refs Batcher::batch_filter(Id id, const ir::Node& node) {
  const Shape space = old_[node.inputs()[0]].shape();
  const Refs fields = out_.flattened(with_rows(node.inputs(), space, false, {0}));
  filters_[id] = out_.add(ir::Filter{}, {Type::i64}, {.inputs = fields})[0];
  const Refs ones = out_.map(out_.shape_of(fields[0]),
                             [&](FunctionWriter& f) { return Scalars{f.element(fields[0]).as(Type::i64)}; });
  ir::Fold count{{Rewriter::basic_operator(Op::add, std::array{Type::i64}), 0, 1, true, true}};
  const Ref offsets = line_offsets(space, {}, [](FunctionWriter& /*f*/, const Place& /*line*/) { return Scalars{0}; });
  return out_.reshape(out_.add(count, {Type::i64}, {ones, Refs{out_.integer(0), offsets}, {}, Refs{count_}}), rows_);
}

Refs Batcher::batch_side_of_filter(const ir::Node& node) {
  const Refs filter{filters_.at(ir::source_of(node).node)};
  const bool is_kept = node.as<ir::Result>()->index < out_[filter[0]].inputs().size();
  const Refs count = is_kept ? filter
                             : out_.compute({out_.shape_of(out_[filter[0]].inputs()[0])[0], filter[0]},
                                            [](const Scalars& in) { return Scalars{in[0] - in[1]}; });
  return out_.reshape(out_.add(node.operation, node.types, {.inputs = filter, .shape = count}),
                      shape_for(node.shape()));
}

}  // namespace keel::detail::transform
