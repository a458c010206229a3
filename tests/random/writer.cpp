#include "random/writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "trace/term.hpp"

namespace keel::test::generator {
namespace {

constexpr int most_depth = 4;
constexpr int favoured_factor = 10;

/// Elements times repeats, which keeps the interpreter to about a second.
constexpr std::int64_t most_work = 400'000;

/// With less room, a nest has next to no elements, and its cost for each would keep the interpreter for minutes.
constexpr std::int64_t min_nest_room = 100;

const Recipes& all_recipes() {
  static const Recipes all =
      joined(scalar_recipes(), compound_recipes(), hazard_recipes(), view_recipes(), collective_recipes(),
             contraction_recipes(), fourier_recipes(), selection_recipes(), order_recipes(), slice_recipes(),
             stencil_recipes(), spelling_recipes(), time_loop_recipes(), control_recipes(), idiom_recipes());
  return all;
}

std::string type_text(const Thing& thing) {
  const auto types =
      collect(thing.fields, [](const Value& x) { return detail::ir::name_of(detail::trace::type_of(x)); });
  const auto extents = collect(
      thing.shape, [](Extent extent) { return fmt::format("{}{}", extent.is_known() ? "" : "<=", extent.most); });
  return fmt::format("{}{}", fmt::join(types, ","),
                     extents.empty() ? "" : fmt::format("[{}]", fmt::join(extents, ", ")));
}

}  // namespace

std::set<std::string> recipe_names() {
  std::set<std::string> names;
  for (const Recipe& recipe : joined(all_recipes(), nest_recipes(), inexact_recipes(), mistake_recipes()))
    names.insert(recipe.name);
  return names;
}

std::int64_t volume(const Extents& shape) {
  std::int64_t product = 1;
  for (const Extent& extent : shape) product *= std::max<std::int64_t>(extent.most, 1);
  return product;
}

Writer::Writer(const Sketch& sketch, std::optional<int> number, Record& learned)
    : stand_in(number),
      may_fail(mix(sketch.seed, 1) % 5 == 0),
      is_deterministic(mix(sketch.seed, 2) % 4 == 0),
      nests(sketch.nests || mix(sketch.seed, 3) % 6 == 0),
      record(learned),
      sketch_(sketch) {}

std::optional<Dice> Writer::part(Dice& dice) {
  Dice own = dice.fork();
  if (sketch_.left_out.contains(own.id())) return std::nullopt;
  record.parts.push_back(own.id());
  return own;
}

void Writer::write_step(Dice& dice, const Recipes& recipes) {
  const auto weight = [&](const Recipe& recipe) {
    return recipe.weights[static_cast<std::size_t>(place_)] *
           (sketch_.favoured.contains(recipe.name) ? favoured_factor : 1);
  };
  std::int64_t total = 0;
  for (const Recipe& recipe : recipes) total += weight(recipe);
  std::int64_t record_key = dice.between(0, total - 1);
  const Recipe& recipe =
      *std::ranges::find_if(recipes, [&](const Recipe& next) { return (record_key -= weight(next)) < 0; });

  const int outer_step = std::exchange(step_, ++step_count_);
  std::string outer_notes = std::exchange(notes_, "");
  const std::size_t line = record.lines.size();
  record.lines.push_back(fmt::format("{:{}}v{}: {}", "", 2 * depth_, step_, recipe.name));
  if (Made made = recipe.make(*this, dice)) {
    record.lines[line] += fmt::format("{} -> {}", notes_, type_text(*made));
    record.recipes.insert(recipe.name);
    at_hand_.push_back({std::move(*made), dice.id(), step_});
  } else {
    record.lines.erase(record.lines.begin() + static_cast<std::ptrdiff_t>(line));
  }
  step_ = outer_step;
  notes_ = std::move(outer_notes);
}

void Writer::write_steps(Dice& dice, std::int64_t count) {
  for (std::int64_t k = 0; k < count && depth_ <= most_depth; ++k) {
    std::optional<Dice> own = part(dice);
    if (!own) continue;
    const bool is_nest =
        nests && place_ != Level::plain && room() >= min_nest_room && own->one_in(depth_ == 0 ? 4 : 10);
    write_step(*own, is_nest ? nest_recipes() : all_recipes());
  }
}

void Writer::add(Dice& dice, std::string_view how, Thing thing) {
  record.lines.push_back(fmt::format("{:{}}v{}: {} -> {}", "", 2 * depth_, ++step_count_, how, type_text(thing)));
  at_hand_.push_back({std::move(thing), dice.bits(), step_count_});
}

void Writer::note(std::string_view detail) { notes_ += fmt::format(" {}", detail); }

std::size_t Writer::spelling(Dice& dice, std::initializer_list<std::string_view> names) {
  const std::size_t other = dice.below(names.size());
  note(fmt::format("(respelled by {})", names.begin()[other]));
  return sketch_.respells ? other : 0;
}

Values Writer::enter(Level place, std::int64_t repeats, const std::function<Values()>& body) {
  const std::tuple before{body_start_, place_, repeats_, depth_};
  body_start_ = at_hand_.size();
  place_ = std::max(place_, place);
  repeats_ *= std::max<std::int64_t>(repeats, 1);
  ++depth_;
  Values results = body();
  at_hand_.resize(body_start_, {{}, 0, 0});
  std::tie(body_start_, place_, repeats_, depth_) = before;
  return results;
}

Values Writer::enter_nest(std::int64_t repeats, const std::function<Values()>& body) {
  record.has_nests = true;
  const Level before = std::exchange(place_, Level::outside);
  Values results = enter(Level::outside, repeats, body);
  place_ = before;
  return results;
}

// Each candidate runs a race with a time of its own, so the winner stays the same when another is left out.
Made Writer::pick(Dice& dice, const std::function<bool(const Thing&)>& suits) {
  const std::uint64_t race = dice.bits();
  Held* winner = nullptr;
  double best = 0;
  for (Held& held : at_hand_) {
    if (held.thing.tolerance.relative > 0 || !suits(held.thing)) continue;
    const bool is_local = &held >= at_hand_.data() + body_start_;
    const double weight = (is_local ? 4 : 1) * (held.is_used ? 1 : 5);
    const double time = -std::log(static_cast<double>((mix(race, held.id) >> 11) + 1) * 0x1p-53) / weight;
    if (winner == nullptr || time < best) std::tie(winner, best) = std::tuple{&held, time};
  }
  if (winner == nullptr) return std::nullopt;
  winner->is_used = true;
  note(fmt::format("v{}", winner->step));
  return winner->thing;
}

std::vector<Thing> Writer::take_unused(const std::function<bool(const Thing&)>& suits) {
  std::vector<Thing> unused;
  for (std::size_t k = at_hand_.size(); k-- > body_start_;) {
    Held& held = at_hand_[k];
    if (!suits(held.thing) || std::exchange(held.is_used, true)) continue;
    note(fmt::format("v{}", held.step));
    unused.push_back(held.thing);
  }
  return unused;
}

Thing Writer::array(Dice& dice, std::size_t least_rank, std::size_t most_rank) {
  const auto suits = [&](const Thing& xs) {
    return xs.rank() >= least_rank && xs.rank() <= most_rank && volume(xs.shape) <= room();
  };
  Dice own = dice.fork();
  if (Made found = pick(dice, suits)) return *found;
  Thing fresh = input(own, new_shape(own, least_rank, most_rank));
  note(fmt::format("input {}", type_text(fresh)));
  return fresh;
}

Thing Writer::input(Dice& dice, Extents shape) {
  const Type type = any_type(dice);
  const bool is_tame = dice.one_in(2);
  Dice data = dice.fork();
  return {{any_data(data, type, collect(shape, &Extent::most), is_tame)}, std::move(shape), is_tame};
}

Extents Writer::new_shape(Dice& dice, std::size_t least_rank, std::size_t most_rank) const {
  const std::size_t rank = dice.one_in(40) ? 1 + dice.below(8) : dice.one_of<std::size_t>({1, 1, 1, 2, 2, 2, 3});
  Extents shape(std::clamp(rank, least_rank, most_rank));
  const std::int64_t most = std::min(room(), dice.one_of<std::int64_t>({300, 3000, 3000, 20'000, most_elements}));
  const std::size_t first = dice.below(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k)
    shape[(first + k) % shape.size()].most = any_extent(dice, std::min(most / volume(shape), sketch_.longest));
  return shape;
}

std::int64_t Writer::room() const { return std::clamp<std::int64_t>(most_work / repeats_, 1, most_elements); }

}  // namespace keel::test::generator
