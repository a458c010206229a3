// The graph that a rank runs, while it is being written.
#pragma once

#include <map>
#include <optional>

#include "ir/graph_builder.hpp"
#include "ir/operands.hpp"

namespace keel::detail::distribute {

using ir::Id;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using ir::Scalars;

/// Some rows of an array: this rank's block, or a window that it needs. Both are scalars.
struct Rows {
  Ref first, count;
  friend bool operator==(const Rows&, const Rows&) = default;
};

/// Arrays that hold the rows `held` of arrays with `total` rows. Those of `own` are right.
struct Source {
  Refs arrays;
  Ref total;
  Rows held, own;
};

class RankGraph : public ir::GraphBuilder {
 public:
  RankGraph();

  /// That shape with another first extent.
  [[nodiscard]] static Refs with_rows(std::span<const Ref> shape, Ref rows) {
    return joined(Refs{rows}, shape.subspan(1));
  }

  /// The arrays from row `first` on, which they must have.
  Refs slice(const Refs& arrays, Ref first, Ref count);

  /// This rank's share of that many rows.
  Rows even(Ref total);

  /// Of the rows from one number below another, those that an array has.
  Rows clipped(const Refs& scalars, Ref total, const std::function<Scalars(const Scalars&)>& first_and_end);

  /// Fetches rows from the ranks that own them. It stands in the outermost region that can see its operands, but never
  /// outside a side of a branch, since the rows may exist only when that side is taken.
  Refs fetch(std::string_view purpose, const Source& source, Rows wanted, ir::Stencil::Rule rule = {});

  /// Arrays with a new first axis that has the values of each rank.
  Refs gather_each(std::string_view purpose, const Refs& values);

  /// The sum of a scalar over the ranks before this one, and over all.
  std::pair<Ref, Ref> tally(Ref count);

  /// The elements that all ranks send here, when each cuts its arrays of rank 1 at `cuts`. Their number is counted
  /// first unless it is `known`.
  Refs route(std::string_view purpose, const Refs& arrays, Ref cuts, std::optional<Ref> known = std::nullopt);

  /// Calls `write` in a new region for a side of a branch.
  Id side(const std::function<Refs()>& write);

  Ref rank, ranks;

 private:
  Id innermost_side_ = 0;
  std::map<Ref, Rows> even_;
};

/// By halving, the first position below `end` that is not before what is sought, or else `end`.
Scalar search(const Scalar& end, const std::function<Scalar(const Scalar&)>& is_before);

/// Where the even block of rank `rank` starts among `rows`, and the rank whose block has a row.
Scalar even_start(const Scalar& rows, const Scalar& rank, const Scalar& ranks);
Scalar even_owner(const Scalar& rows, const Scalar& row, const Scalar& ranks);

}  // namespace keel::detail::distribute
