// What index arithmetic comes to far from the edges of an axis, and at each position near them.
//
// It is worked out with the coordinate c and the extent n as symbols, for a large n. So it does not matter how a
// boundary was written: by a stencil's rule, `roll`, `pad`, or the user's own `min`, `%` or `select`.
//
//   index                          interior   c = 0    c = n - 1
//   min(c + 1, n - 1)              c + 1               n - 1
//   select(c == 0, n - 1, c - 1)   c - 1      n - 1
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "ir/function.hpp"

namespace keel::detail::analysis {

/// So many positions at the start and at the end of an axis.
struct Margins {
  std::int64_t before = 0, after = 0;

  void widen(Margins other) { *this = {std::max(before, other.before), std::max(after, other.after)}; }
  [[nodiscard]] std::int64_t widest() const { return std::max(before, after); }
};

/// For a parameter, an argument or the size of a constant: how much greater it is than the extent, if that is known.
using Excess = std::function<std::optional<std::int64_t>(ir::Id)>;

class Edges {
 public:
  /// coordinate * c + extent * n + constant
  struct Linear {
    std::int64_t coordinate = 0, extent = 0, constant = 0;
  };

  /// For the interior or, with a `position`, for that one. A negative position counts from the end.
  Edges(const ir::Function& function, ir::Id coordinate, Excess excess, std::optional<std::int64_t> position = {});

  std::optional<Linear> value(ir::Id id);
  std::optional<bool> truth(ir::Id id);

  /// The answers so far hold for coordinates outside these margins, and for extents above their sum.
  [[nodiscard]] Margins margins() const { return margins_; }

 private:
  std::optional<Linear> evaluate(ir::Id id);
  std::optional<Linear> in_period(Op op, Linear index, Linear extent);
  std::optional<bool> compare(Op op, Linear a, Linear b);
  bool is_not_negative(Linear x);

  const ir::Function& function_;
  Excess excess_;
  Margins margins_;
  std::unordered_map<ir::Id, std::optional<Linear>> known_;  // A truth is the constant 0 or 1.
  int depth_ = 0;
};

/// An index that stays near a coordinate, if the axis is seen as a ring.
struct Neighbour {
  struct AtEdge {
    std::int64_t position = 0, distance = 0;
  };

  std::int64_t distance = 0;
  std::vector<AtEdge> at_edges{};  // The positions at which the distance is another.
  bool wraps = false;              // Whether any distance leads round the ring.
  std::int64_t min_extent = 0;     // For all this to hold.

  /// The greatest distances, backwards and forwards.
  [[nodiscard]] Margins reach() const;
};

/// The last `unused` positions of the axis do not matter.
std::optional<Neighbour> find_neighbour(const ir::Function& function, ir::Id index, ir::Id coordinate,
                                        const Excess& excess, std::int64_t unused = 0);

}  // namespace keel::detail::analysis
