#include "plan/tiles/nested_kernels.hpp"

#include <algorithm>
#include <bit>

#include "plan/fusion/nested_folds.hpp"
#include "plan/fusion/register_tiles.hpp"
#include "plan/tiles/draft.hpp"
#include "plan/tiles/outline.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Scalar;

class Chooser {
 public:
  Chooser(Kernel kernel, const Decisions& decisions, analysis::Assumptions& assumptions)
      : kernel_(std::move(kernel)),
        decisions_(decisions),
        options_(decisions.options),
        assumptions_(assumptions),
        processors_(std::max<std::int64_t>(decisions.target.teams.threads / threads_per_processor, 1)) {
    for (const Slot extent : kernel_.produce.space) {
      if (argument_for(kernel_, extent) == kernel_.arguments.size())
        kernel_.arguments.push_back({Argument::Role::scalar, Type::i64, extent});
    }
    size_ = assumptions.size_of(decisions.graph,
                                collect(kernel_.produce.space, [&](Slot extent) { return value_in(extent); }));
    const auto& nested = std::get<NestedSkeleton>(kernel_.skeleton);
    if (!nested.lengths_vary)
      length_ = Scalar(assumptions.builder(), assumptions.builder().integer(nested.fixed_length));
    for (const Id argument : nested.length_arguments) {
      const std::optional<Scalar> length = known(kernel_.arguments[argument].slot);
      length_ = length_ && length ? std::optional(max(*length_, *length)) : std::nullopt;
    }
  }

  [[nodiscard]] bool knows_size() const { return size_.has_value(); }

  /// A whole team shares the folds of each element if the elements are too few to fill the device, and the folds are
  /// long.
  std::optional<Kernel> for_few_elements() {
    if (options_.forces("nested", "thread")) return std::nullopt;
    const std::int64_t limit =
        options_.forces("nested", "group") ? std::int64_t{1} << 62 : size("nested.most_elements", 64 * processors_);
    if (has_at_least(limit) || !may_reach(min_shared_length(options_, 64))) return std::nullopt;
    // A thread should have enough elements to repay the trading of totals.
    const int large = team("nested_long.group_size", 512);
    const bool is_long = length_ ? may_reach(large * size("nested_long.least_per_thread", 64))
                                 : !has_at_least(size("nested_long.most_elements", 256));
    return as_tile(outline_for_teams(kernel_, is_long ? large : team("nested_short.group_size", 64)), limit - 1);
  }

  /// Each thread takes a patch of elements, unless the teams would be too few to fill the device, or mostly empty.
  std::optional<Kernel> in_patches() {
    const int rows = patch_rows_for(kernel_.produce, options_);
    if (rows < 2) return std::nullopt;
    const int threads = team("patches.group_size", 128);
    if (size_ && !options_.forces("register_tiles", "on")) {
      const std::span space = std::span(kernel_.produce.space).last(2);
      const auto covered = [&](Slot slot, std::int64_t side) {
        const Scalar extent = max(*known(slot), 1);
        return ((extent + side - 1) / side * side).as(Type::f64) / extent.as(Type::f64);
      };
      const std::int64_t columns = std::int64_t{patch_columns} * threads;
      const Scalar room = covered(space[0], rows) * covered(space[1], columns);
      const Scalar least = real(size("patches.least_groups", processors_ / 4)) * real(rows * columns);
      if (!assumptions_.holds((least <= room * *size_) & (room <= real(3)))) return std::nullopt;
    } else if (!options_.forces("register_tiles", "on")) {
      return std::nullopt;
    }
    return as_tile(outline_with_common_loads(kernel_, threads, rows, max_chunk()));
  }

  /// A short fold does not repay the barriers around each chunk.
  std::optional<Kernel> in_blocks() {
    std::optional<Outline> outline = outline_with_common_loads(kernel_, team("nested.group_size", 128), 0, max_chunk());
    if (outline && may_reach(size("nested.least_staged", 64))) return as_tile(std::move(outline));

    // More than 64 numbers of 4 bytes for each thread would leave too little shared memory as cache.
    const int threads = team("own_rows.group_size", 128);
    const std::int64_t most = decisions_.target.teams.chip_bytes - 16 * std::int64_t{threads};
    const std::int64_t room =
        options_.sizes.get("own_rows.shared_memory", std::min<std::int64_t>(264 * threads, most), {0, most});
    return as_tile(outline_with_own_rows(kernel_, threads, room, [&](Id argument, std::int64_t limit) {
      const std::optional<Scalar> width = known(kernel_.arguments[argument].slot);
      return width && assumptions_.holds(*width <= limit) ? std::optional(assumptions_.pin(*width)) : std::nullopt;
    }));
  }

 private:
  static constexpr std::int64_t threads_per_processor = 1024;

  [[nodiscard]] ir::Ref value_in(Slot slot) const { return decisions_.placement.numbering().value(slot); }
  std::optional<Scalar> known(Slot slot) { return assumptions_.value_of(decisions_.graph, value_in(slot)); }
  Scalar real(std::int64_t number) { return assumptions_.real(static_cast<double>(number)); }
  bool has_at_least(std::int64_t elements) { return size_ && assumptions_.holds(real(elements) <= *size_); }
  bool may_reach(std::int64_t length) { return !length_ || assumptions_.holds(length <= *length_); }

  [[nodiscard]] std::int64_t size(std::string_view name, std::int64_t usual) const {
    return options_.sizes.get(name, usual, {0, std::int64_t{1} << 40});
  }

  [[nodiscard]] int team(std::string_view name, std::int64_t usual) const {
    const auto most =
        static_cast<std::int64_t>(std::bit_floor(static_cast<unsigned>(decisions_.target.teams.max_size)));
    return static_cast<int>(options_.sizes.get(name, std::min(usual, most), tuning::powers_of_two(32, most)));
  }

  /// A short fold gets a short chunk, since all of one is loaded.
  std::function<std::int64_t(std::int64_t)> max_chunk() {
    return [this](std::int64_t usual) {
      constexpr std::int64_t short_chunk = 128;
      return options_.sizes.get("nested.tile_size", may_reach(2 * short_chunk) ? usual : short_chunk,
                                tuning::powers_of_two(32, usual));
    };
  }

  std::optional<Kernel> as_tile(std::optional<Outline> outline,
                                std::int64_t max_size = std::numeric_limits<std::int64_t>::max()) {
    if (!outline || !prepare_for_team(outline->graph, assumptions_)) return std::nullopt;
    const ir::Graph& graph = outline->graph;
    Draft draft(graph, 1, kernel_.arguments.size() - kernel_.produce.outputs.size(), assumptions_, decisions_.target,
                options_, {.nested_folds = true, .freely = true});
    if (!take_team(draft.program, draft.outputs, outline->team, decisions_.target)) return std::nullopt;
    draft.program.resident_groups = outline->resident_groups;
    ensure(draft.program.plan.precomputed.empty(), "an outlined kernel depends on the program's arguments");

    ir::Builder b;
    b.parameters(std::vector(1 + kernel_.produce.space.size(), Type::i64));
    ir::Ids scalars, inputs;
    auto parameter = graph.regions[0].parameters.begin();
    for (Id k = 0; k < kernel_.arguments.size(); ++k) {
      const Argument& argument = kernel_.arguments[k];
      if (argument.role == Argument::Role::write) continue;
      ++parameter;
      if (argument.role == Argument::Role::read) inputs.push_back(k);
      if (argument.role != Argument::Role::scalar) continue;
      scalars.push_back(b.argument(argument.type, k));
      draft.program.given.push_back(draft.decisions().slot(*parameter));
    }
    Kernel tile = kernel_;
    tile.skeleton = TileSkeleton{std::make_shared<const TileProgram>(std::move(draft.program)),
                                 {},
                                 inputs,
                                 kernel_.produce.outputs,
                                 {},
                                 outline->block_rows,
                                 outline->block_columns,
                                 outline->purpose,
                                 max_size};
    tile.produce = {std::move(b).finish(scalars), kernel_.produce.space};
    return tile;
  }

  Kernel kernel_;
  const Decisions& decisions_;
  const Options& options_;
  analysis::Assumptions& assumptions_;
  std::int64_t processors_;
  std::optional<Scalar> size_, length_;  // The number of elements, and of the terms of the longest fold.
};

/// If only a run finds the number of elements, the launch gets a kernel for few beside that for many.
void choose_form(Plan& plan, Launch& launch, const Decisions& decisions, analysis::Assumptions& assumptions) {
  std::optional<Kernel> tile, for_few;
  if (decisions.target.teams.max_size > 1 && !decisions.options.forces("tiles", "off")) {
    Chooser chooser(plan.kernels[launch.kernel], decisions, assumptions);
    tile = chooser.in_patches();
    if (!tile) (chooser.knows_size() ? tile : for_few) = chooser.for_few_elements();
    if (!tile) tile = chooser.in_blocks();
  }
  if (!tile) jam_folds(plan.kernels[launch.kernel].produce, decisions.options);
  if (tile) plan.kernels[launch.kernel] = std::move(*tile);
  if (!for_few) return;
  launch.merged = {plan.kernels.size(), 1};
  plan.kernels.push_back(std::move(*for_few));
}

}  // namespace

void tile_nested_folds(Plan& plan, const Decisions& decisions, analysis::Assumptions& assumptions) {
  for (Block& block : plan.blocks) {
    for (Step& step : block.steps) {
      auto* launch = std::get_if<Launch>(&step.action);
      if (launch != nullptr && std::holds_alternative<NestedSkeleton>(plan.kernels[launch->kernel].skeleton))
        choose_form(plan, *launch, decisions, assumptions);
    }
  }
}

}  // namespace keel::detail::plan
