// The steps of a tile program, as far as each thread or core does its part alone.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "analysis/operators.hpp"
#include "codegen/c_text.hpp"
#include "codegen/tiles/writer.hpp"
#include "plan/tiles/extract.hpp"

namespace keel::detail::codegen {
namespace {

/// The pairs of places that Batcher's merge exchange compares, in order (Knuth, algorithm 5.2.2M).
std::vector<std::pair<int, int>> sorting_network(int size) {
  std::vector<std::pair<int, int>> pairs;
  const int top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(size, 1)))) / 2;
  for (int p = top; p > 0; p /= 2) {
    for (int q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
      for (int i = 0; i + d < size; ++i) {
        if ((i & p) == r) pairs.emplace_back(i, i + d);
      }
    }
  }
  return pairs;
}

}  // namespace

void TileWriter::write_step(const plan::Kernel& step) {
  wait_for(step);
  const bool takes_team = program_.team > 1 && plan::is_of_whole_space(step);
  const bool folds = std::holds_alternative<plan::FoldSkeleton>(step.skeleton);
  block("", [&] {
    if (std::holds_alternative<plan::LibraryCall>(step.skeleton))
      return program_.team > 1 ? write_team_sort(step) : write_own_sort(step);
    if (std::holds_alternative<plan::PermuteSkeleton>(step.skeleton)) return write_permute(step);
    if (!step.consume) return write_map(step);
    if (takes_team) return folds ? write_team_fold(step) : write_team_scan(step);
    write_lines(step);
  });
  if (step.may_fail())
    stop_on_failure(step.produce.space.empty() || (takes_team && folds && !step.produce.function->may_fail()));
}

void TileWriter::for_each_in_turn(Space space, std::string_view name, bool is_independent,
                                  const std::function<void(const Position&)>& body) {
  const plan::Bounds size = program_.size_of(space);
  const bool unrolls = is_for_gpu_ && size.least == size.most && size.most <= plan::max_pinned_extent;
  Position position{"0"};
  const std::function<void()> next_axis = [&] {
    const std::size_t k = position.coordinates.size();
    if (k == space.size()) return body(position);
    const std::string i = position.coordinates.emplace_back(fmt::format("{}{}", name, k));
    position.flat = k == 0 ? i : fmt::format("({} * {} + {})", position.flat, scalar(space[k]), i);
    const bool is_innermost = k + 1 == space.size();
    const char* const hint = unrolls                                                 ? "UNROLL "
                             : is_for_gpu_ && is_innermost                           ? "UNROLL_SOME "
                             : is_independent && is_innermost && program_.lanes == 1 ? "INDEPENDENT "
                                                                                     : "";
    block(fmt::format("{0}for ({1} {2} = 0; {2} < {3}; ++{2})", hint, is_for_gpu_ ? "int" : "i64", i,
                      is_for_gpu_ ? size_of(space.subspan(k, 1)) : scalar(space[k])),
          next_axis);
  };
  space.empty() ? block("", next_axis) : next_axis();
}

/// The team shares the elements out. Every thread runs the one element of a scalar.
void TileWriter::for_each(Space space, bool may_repeat, bool is_independent,
                          const std::function<void(const Position&)>& body) {
  if (program_.team == 1 || space.empty()) return for_each_in_turn(space, "i", is_independent, body);
  for_each_chunk(space, [&] { for_each_item(space, program_.items_for(space), may_repeat, body); });
}

void TileWriter::write_map(const plan::Kernel& step) {
  if (crosses_lanes(step)) return write_map_by_blocks(step);
  for_each(step.produce.space, may_repeat(step.produce), true,
           [&](const Position& position) { for_each_lane([&] { run_stage(step, step.produce, position); }); });
}

void TileWriter::write_permute(const plan::Kernel& step) {
  const plan::Permute& permute = *step.permutes()[0];
  for_each(step.produce.space, false, !permute.collides, [&](const Position& position) {
    for_each_lane([&] {
      const Names yields = run_stage(step, step.produce, position), values(yields.begin() + 1, yields.end());
      const Names places =
          collect(permute.targets, [&](ir::Id target) { return element(step.arguments[target].slot, "target"); });
      Names conditions;
      if (permute.may_skip) conditions.emplace_back("target >= 0");
      if (step.may_fail()) conditions.emplace_back("!failed");
      if (program_.team > 1 && step.produce.space.empty()) conditions.emplace_back("team_rank() == 0");
      line("const i64 target = {};", yields[0]);
      block(conditions.empty() ? "" : fmt::format("if ({})", fmt::join(conditions, " && ")),
            [&] { assign(places, step.combine ? combine(step, places, values) : values); });
    });
  });
}

/// A fold or scan in which a thread takes a whole line.
void TileWriter::write_lines(const plan::Kernel& step) {
  const Space space = step.produce.space;
  const std::size_t first = plan::ordered_axes(step).first, end = plan::ordered_axes(step).second;
  const Space along = space.first(end).subspan(first);
  const bool folds = std::holds_alternative<plan::FoldSkeleton>(step.skeleton);
  const std::vector<Op> basic = analysis::OperatorTraits(step.combine.get(), step.value_types.size()).basic;
  const bool has_neutral = folds && !basic.empty();
  // A core with one row gives each lane of its vectors a total of its own.
  const bool has_parts = !is_for_gpu_ && program_.lanes == 1 && program_.folds_in_any_order(step, plan::vector_parts) &&
                         program_.size_of(along).most >= plan::vector_parts;

  for_each(joined(space.first(first), space.subspan(end)), false, false, [&](const Position& kept) {
    const auto position_of = [&](const Names& within) {
      Position position{
          "0", joined(std::span(kept.coordinates).first(first), within, std::span(kept.coordinates).subspan(first))};
      for (std::size_t k = 0; k < space.size(); ++k)
        position.flat = k == 0
                            ? position.coordinates[0]
                            : fmt::format("({} * {} + {})", position.flat, scalar(space[k]), position.coordinates[k]);
      return position;
    };
    const Names totals = declare_per_lane("total", step.value_types);
    Names neutral;
    for (std::size_t k = 0; has_neutral && k < basic.size(); ++k)
      neutral.push_back(literal(step.value_types[k], analysis::neutral(basic[k], step.value_types[k])));
    if (has_neutral) for_each_lane([&] { assign(totals, neutral); });

    if (has_parts) {
      fold_in_parts(step, along, totals, has_neutral, [&](const std::string& k) {
        Position position = position_of(coordinates_of(k, along));
        if (along.size() == space.size()) position.flat = k;
        return position;
      });
    } else {
      for_each_in_turn(along, "k", false, [&](const Position& within) {
        for_each_lane([&] {
          add_to_line(step, position_of(within.coordinates), totals, has_neutral ? "" : within.flat + " == 0");
        });
      });
    }
    if (folds)
      for_each_lane([&] { run_stage(step, *step.consume, kept, joined(Names{size_of(along) + " > 0"}, totals)); });
  });
}

/// Combines an element into the totals of its line. A scan then hands on what they were, and what they are.
void TileWriter::add_to_line(const plan::Kernel& step, const Position& position, const Names& totals,
                             const std::string& is_first) {
  Names before;
  for (const Type type :
       std::holds_alternative<plan::ScanSkeleton>(step.skeleton) ? step.value_types : std::vector<Type>{}) {
    line("{} before{} = {};", ir::name_of(type), before.size(), totals[before.size()]);
    before.push_back(fmt::format("before{}", before.size()));
  }
  block("", [&] {
    const Names values = run_stage(step, step.produce, position), combined = combine(step, totals, values);
    for (std::size_t k = 0; k < totals.size(); ++k)
      line("{} = {};", totals[k],
           is_first.empty() ? combined[k] : fmt::format("{} ? {} : {}", is_first, values[k], combined[k]));
  });
  if (!before.empty()) block("", [&] { run_stage(step, *step.consume, position, joined(before, totals)); });
}

/// A short array is sorted by straight code, of which the compiler drops what no result needs. A longer one is sorted
/// in place, by the same network as loops.
void TileWriter::write_own_sort(const plan::Kernel& step) {
  const auto& sort = std::get<plan::LibraryCall>(step.skeleton);
  const Space space = step.produce.space;
  const auto elements = [&](const ir::Ids& arguments, std::string_view index) {
    return collect(arguments, [&](ir::Id argument) { return element(step.arguments[argument].slot, index); });
  };
  const auto exchange = [&](const Names& low, const Names& high) {
    std::string is_before = "false";
    for (std::size_t k = low.size(); k-- > 0;) {
      line("const {0} low{1} = {2}, high{1} = {3};", ir::name_of(step.arguments[sort.to[k]].type), k, low[k], high[k]);
      is_before = k + 1 == low.size() ? fmt::format("high{0} < low{0}", k)
                                      : fmt::format("(high{0} < low{0}) | ((high{0} == low{0}) & ({1}))", k, is_before);
    }
    for (std::size_t k = 0; k < low.size(); ++k)
      line("{1} = ({3}) ? high{0} : low{0}, {2} = ({3}) ? low{0} : high{0};", k, low[k], high[k], is_before);
  };

  const plan::Bounds size = program_.size_of(space);
  if (size.most > (is_for_gpu_ ? plan::max_pinned_extent : 32)) {
    for_each_in_turn(space, "i", true, [&](const Position& position) {
      for_each_lane([&] { assign(elements(sort.to, position.flat), elements(sort.from, position.flat)); });
    });
    return block(fmt::format("FOR_EACH_EXCHANGE({})", size_of(space)),
                 [&] { for_each_lane([&] { exchange(elements(sort.to, "first"), elements(sort.to, "second")); }); });
  }
  for_each_lane([&] {
    std::vector<Names> items;
    for (int i = 0; i < size.most; ++i) {
      Names& item = items.emplace_back();
      for (const std::string& value : elements(sort.from, std::to_string(i))) {
        const Type type = step.arguments[sort.from[item.size()]].type;
        item.push_back(fmt::format("item{}_{}", i, item.size()));
        line("{} {} = {};", ir::name_of(type), item.back(),
             i < size.least
                 ? value
                 : fmt::format("{} < {} ? {} : {}", i, size_of(space), value, literal(type, ir::highest(type))));
      }
    }
    for (const std::pair<int, int>& pair : sorting_network(static_cast<int>(size.most)))
      block("", [&] { exchange(items[pair.first], items[pair.second]); });
    for (int i = 0; i < size.most; ++i)
      block(i < size.least ? "" : fmt::format("if ({} < {})", i, size_of(space)),
            [&] { assign(elements(sort.to, std::to_string(i)), items[i]); });
  });
}

}  // namespace keel::detail::codegen
