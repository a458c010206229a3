// Writes the region of a nest once for all its indices, which are here called *rows*.
//
// A value that is the same in all rows is written as it is. One that varies becomes an array with the values of all
// rows, one after another. That is *regular* if the value's extents are the same in all rows, and then has the rows'
// axes in front. Otherwise it is *flat*, and a `Layout` says where each row starts.
//
// Operations on regular arrays gain axes, and those on flat ones become segmented. Rows that take different sides of a
// branch are sorted into two new nests, so a row does nothing, and cannot fail, on a side that it does not take.
#pragma once

#include <map>

#include "analysis/variance.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::transform {

class Batcher {
 public:
  using Shape = std::span<const Ref>;  // Of old values.

  /// The rows are the first `axes` indices of an old nest. There is at least one row.
  Batcher(Rewriter& out, const ir::Node& nest, std::size_t axes);

  /// Writes an old node, so that the rewriter has what stands for it.
  void write(Id id);

  /// The values of all rows, even if they are equal. With `as`, in the form of an array of that shape.
  Ref of_all_rows(Ref value) { return of_all_rows(value, old_[value].shape()); }
  Ref of_all_rows(Ref value, Shape as);

  /// A nest over `extents` that runs old code for one row at a time. `locate` turns its index into a row's index.
  /// `write` also gets that nest's index, and finds the varying values among `used` bound to those of the row.
  Ref nest_of_rows(const Refs& extents, std::span<const Ref> used, const std::function<Refs(const Refs&)>& locate,
                   const std::function<Refs(const Refs&)>& write);

 private:
  struct Layout {
    Ref starts;  // By row, and then the total.
    Ref total;
    std::optional<Ref> owners{};  // The row of each element.
  };

  /// A place in the space of all rows' elements.
  struct Place {
    Scalars row, index;
  };

  /// The rows that take one side of a branch, and what that gives.
  struct Side {
    Ref count, nest;
    std::size_t items = 0;  // Their sizes follow them among the nest's results.
  };

  struct Division {
    Ref flags, ranks;  // For each row: whether it takes the first side, and how many before it do.
    std::array<Side, 2> sides;
  };

  using Body = std::function<Scalars(ir::FunctionWriter&, const Place&)>;

  /// Adds a fold or a scan.
  using Combine =
      std::function<Refs(const Refs& elements, Id first_axis, Id end_axis, const Refs& offsets, const Refs& shape)>;

  // batcher.cpp
  [[nodiscard]] bool varies(Ref value) const { return variance_.varies(value); }
  [[nodiscard]] bool is_flat(Shape shape) const;
  [[nodiscard]] bool are_regular(std::span<const Ref> arrays) const;
  Refs shape_for(Shape shape);
  Layout& layout_of(Shape shape);
  Scalar row_number(ir::FunctionWriter& f, const Scalars& row) const;
  Scalars row_numbered(ir::FunctionWriter& f, const Scalar& number) const;
  Scalar size_in(ir::FunctionWriter& f, const Scalars& row, Shape shape);
  Scalar start_of(ir::FunctionWriter& f, const Scalars& row, Shape shape);
  Scalar offset_in(ir::FunctionWriter& f, const Place& place, Shape shape);
  Place locate(ir::FunctionWriter& f, Shape shape, const Scalar& position);
  Scalar scalar(ir::FunctionWriter& f, Ref value, const Scalars& row) { return element(f, value, {row, {}}); }
  Scalar element(ir::FunctionWriter& f, Ref array, const Place& place);
  Scalars call(ir::FunctionWriter& f, const ir::Node& node, const Scalars& row, const Scalars& leading);
  Refs for_each(Shape shape, const Body& body);
  Ref all_hold(Ref tokens);
  Ref one_row_of(Ref value, const Refs& row, const std::map<Ref, Ref>& scalars);
  Refs write_region(Id region);

  // operations.cpp
  Refs batch(Id id, const ir::Node& node);
  Refs batch_view(const ir::Node& node);
  Refs batch_update(const ir::Node& node);
  Refs batch_permute(const ir::Node& node);
  Refs batch_sort(const ir::Node& node);
  Refs batch_combining(const ir::Node& node);
  Refs combine_segments(const ir::Node& node, bool adds_row, const Combine& combine);
  Ref segment_offsets(const ir::Node& node, Shape space);
  Place placed(ir::FunctionWriter& f, const ir::Node& node, const Ids& axes, const Place& place);
  Refs batch_filter(Id id, const ir::Node& node);
  Refs batch_side_of_filter(const ir::Node& node);
  Refs with_leading_axes(const ir::Node& node);
  Ref line_offsets(Shape space, Shape lines, const Body& start);
  Refs with_rows(std::span<const Ref> fields, Shape shape, bool adds_row, const Ids& order);
  ir::FunctionWriter::Written operator_with_rows(const ir::Node& node);

  // control.cpp
  Ref batch_control(Id id, const ir::Node& node);
  Ref batch_result(const ir::Node& node);
  Ref batch_inner_nest(const ir::Node& node);
  Refs carry(Id control, std::span<const Ref> values);
  void declare(Id control, std::span<const Ref> parameters);
  [[nodiscard]] bool is_carried_flat(Id control, std::size_t k) const;
  [[nodiscard]] std::size_t carried_rank(Id control, std::size_t k) const;
  Ref settle(Ref carried, Ref target);
  Id in_new_region(const std::function<Refs()>& write);
  Division divide(Ref flags, std::span<const Ref> used, const std::function<Refs(bool side, const Refs& row)>& write);
  Ref merge(const Division& division, std::size_t item, Ref target);
  Refs step_active_rows(Id id, const ir::Node& loop, Ref flags, const std::function<Refs(const Refs& row)>& index_of);
  Ref batch_alike(Id id, const ir::Node& node);
  Ref batch_diverging_loop(Id id, const ir::Node& node);
  [[nodiscard]] std::span<const Ref> state_of(const ir::Node& loop, Id region) const;

  Rewriter& out_;
  const ir::Graph& old_;
  Refs indices_;  // Old.
  Refs rows_;     // New extents.
  Ref count_;     // Of the rows.
  Ids nodes_;
  analysis::Variance variance_;
  std::map<Id, int> costs_;           // Of the scalars that are computed again wherever they are read.
  std::map<Refs, Layout> layouts_;    // By old shape, in the present region.
  std::map<Id, Ref> filters_;         // By old filter: that of all rows.
  std::map<Id, Division> divisions_;  // By old branch.
};

}  // namespace keel::detail::transform
