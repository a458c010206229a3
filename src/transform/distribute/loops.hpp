// Writing a loop whose arrays are carried as some of their rows.
#pragma once

#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {

class Loop {
 public:
  /// Gives the rows that are carried of an array, from the number of all.
  using RowRule = std::function<Rows(Ref total)>;

  Loop(Distributor& d, const ir::Node& node, RowRule rows_for);

  /// The program's parameters for the state, in its body.
  [[nodiscard]] std::span<const Ref> state() const { return state_of(control_.body()); }

  /// In a new region of the rank's graph, parameters for the state.
  Placeds declare() const;

  /// Also places those of one of the program's regions there, with `index` for a counted loop's own.
  void enter(Id region, std::optional<Ref> index = std::nullopt) const;

  /// The state after a loop of the rank's graph.
  [[nodiscard]] Placeds after(Ref control) const;

 private:
  [[nodiscard]] std::span<const Ref> state_of(Id region) const;
  Placeds with_shapes(const std::function<Ref(Id, const Refs&)>& make) const;

  Distributor& d_;
  const ir::Node& node_;
  const ir::Control& control_;
  RowRule rows_for_;
};

/// With its arrays in even blocks.
Loop even_loop(Distributor& d, const ir::Node& node);

Refs refs_of(const Placeds& values);

/// A counted loop with an exchange in every round that needs one.
Placeds plain_loop(Distributor& d, const ir::Node& node, const Refs& bounds);

/// One that exchanges deep halos once for several rounds, if it has the form for that.
std::optional<Placeds> loop_with_deep_halos(Distributor& d, const ir::Node& node, const Refs& bounds);

}  // namespace keel::detail::distribute
