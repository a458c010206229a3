// A stage of a GPU kernel as the functions that a skeleton calls.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/emit.hpp"
#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// The widest stencil row that is loaded as one run and its fringe.
inline constexpr std::int64_t max_stream_span = 8;

/// Where a skeleton's runs lie. One that stays in a row needs one division for all its elements, and more of its loads
/// are consecutive. In the interior it is whole too, so its neighbours can be loaded along with it.
enum class Runs : std::uint8_t { anywhere, in_rows, in_interior };

/// The hooks of one stage, for runs of up to RUN elements: `fetch_NAME` does the wide loads, and `NAME` the rest.
struct Hooks {
  using Names = std::vector<std::string>;

  std::string name;
  std::string inputs;  // The name of the struct between the two.
  std::string_view space;
  std::string parameters{};  // After the common ones.
  Names given{};
  Names yields{};
  Runs runs = Runs::anywhere;
  std::map<ir::Id, std::string> gathered{};  // Loads that are at hand.

  [[nodiscard]] std::string write(const plan::Kernel& kernel, const plan::Stage& stage) const;

  /// The flat index and the coordinates, `further` into the run.
  [[nodiscard]] Names index_of(const plan::Stage& stage, bool splits, std::string_view further) const;
};

/// Statements that split `flat` into the coordinates c0, c1, ... of the space "in" or "out".
std::string split_index(std::string_view flat, std::string_view space, std::size_t rank);

}  // namespace keel::detail::codegen
