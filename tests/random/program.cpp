#include "random/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/program.hpp"
#include "random/operands.hpp"
#include "support/folder.hpp"
#include "tuning/size_table.hpp"
#include "tuning/strategy_table.hpp"

namespace keel::test::generator {
namespace {

using detail::Signature;

std::int64_t any_size(Dice& dice, std::string_view size_class) {
  const auto power = [&](int least, int most) { return std::int64_t{1} << dice.between(least, most); };
  if (size_class == "group_size") return power(5, 10);
  if (size_class == "register_tile_size") return power(0, 5);
  if (size_class == "num_groups") return dice.between(1, 40);
  if (size_class == "shared_memory") return power(6, 17);
  const std::int64_t size = size_class == "tile_size" ? power(0, 12) : power(0, 22) / 2;
  return size + (dice.one_in(3) ? dice.between(0, size) : 0);
}

Config any_config(Writer& writer, Dice dice, const std::string& tiles) {
  Config config{.deterministic = writer.is_deterministic};
  const bool forces = !dice.one_in(3), tunes = !dice.one_in(3);
  std::vector<std::string> said;
  for (const auto& [name, choices] : detail::tuning::strategy_table()) {
    std::optional<Dice> own = forces && dice.one_in(2) ? writer.part(dice) : std::nullopt;
    if (own) config.strategies[std::string(name)] = own->one_of(choices);
  }
  if (!tiles.empty()) config.strategies["tiles"] = tiles;
  for (const auto& [name, choice] : config.strategies) said.push_back(fmt::format("{}={}", name, choice));
  for (const auto& [name, definition] : detail::tuning::size_table()) {
    std::optional<Dice> own = tunes && dice.one_in(2) ? writer.part(dice) : std::nullopt;
    if (own) said.push_back(fmt::format("{}={}", name, config.sizes[name] = any_size(*own, definition.size_class)));
  }
  if (config.deterministic) said.emplace_back("deterministic");
  if (!said.empty()) writer.record.lines.push_back(fmt::format("settings: {}", fmt::join(said, " ")));
  return config;
}

std::vector<Thing> any_inputs(Writer& writer, Dice dice) {
  std::vector<Thing> inputs;
  for (std::int64_t count = dice.between(1, 3); count > 0; --count) {
    std::optional<Dice> own = writer.part(dice);
    if (!own) continue;
    const bool is_scalar = count > 1 && own->one_in(3);
    inputs.push_back(is_scalar ? Thing{{operand(writer, *own, {}, any_type(*own))}}
                               : writer.input(*own, writer.new_shape(*own, 1, detail::max_rank)));
  }
  return inputs;
}

/// Gives the results, with `given` standing for the inputs.
Values write_program(Writer& writer, Dice dice, std::vector<Thing> inputs, Fields given,
                     std::vector<Tolerance>& tolerances) {
  Dice names = dice.fork();
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    inputs[k].fields = {given[k]};
    writer.add(names, "input", inputs[k]);
  }
  Dice steps = dice.fork();
  if (writer.nests) {
    writer.write_steps(steps, dice.one_of({0, 0, 1, 2}));
    if (std::optional<Dice> own = writer.part(dice)) writer.write_step(*own, nest_recipes());
  }
  writer.write_steps(steps, writer.nests ? dice.one_of({0, 0, 1, 2}) : dice.one_of({1, 2, 2, 3, 3, 4, 5, 6, 8}));
  if (std::optional<Dice> own = dice.one_in(5) ? writer.part(dice) : std::nullopt)
    writer.write_step(*own, inexact_recipes());
  if (std::optional<Dice> own = writer.may_fail && dice.one_in(3) ? writer.part(dice) : std::nullopt)
    writer.write_step(*own, mistake_recipes());

  std::vector<Thing> results = writer.take_unused([](const Thing&) { return true; });
  if (std::optional<Dice> own = dice.one_in(3) ? writer.part(dice) : std::nullopt) {
    if (const Made also = writer.pick(*own, [](const Thing&) { return true; })) results.push_back(*also);
  }
  writer.record.lines.push_back(fmt::format("results:{}", writer.notes()));
  Values fields;
  for (const Thing& result : results) {
    extend(fields, result.fields);
    tolerances.resize(fields.size(), result.tolerance);
  }
  return fields;
}

Signature::Item item_of(const Value& value, bool is_array) {
  return {{detail::ElementType::Kind::number, type_of(value)}, detail::shape_of(value, {}).size(), is_array};
}

/// Through `run`, which knows the inputs' extents as it traces; as a `Function`, which does not; or from a file.
std::function<Values()> prepare(const Context& context, Dice dice, Fields inputs, detail::Callback body,
                                Record& record) {
  const std::shared_ptr<detail::Session>& session = detail::session_of(context);
  const std::size_t way = dice.below(6);
  record.lines.emplace_back(way < 3 ? "through run" : way < 5 ? "compiled" : "compiled, saved and loaded");
  if (way < 3)
    return [session, roots = body(inputs)] { return detail::hold(session->run(detail::flatten_roots(roots, {}))); };

  Signature signature{collect(inputs, [](const Value& x) { return item_of(x, !detail::shape_of(x, {}).empty()); })};
  const auto described = [&](Fields parameters) {
    Values roots = body(parameters);
    signature.results = collect(roots, [](const Value& root) { return item_of(root, true); });
    return roots;
  };
  const std::shared_ptr<detail::Definition> definition = define(signature, described, {});
  definition->signature = signature;
  if (way == 5) {
    const Folder folder;
    detail::write_program(folder / "random.keel", *definition);
    *definition = detail::read_program(folder / "random.keel");
  }
  return [program = std::make_shared<const detail::Program>(session, definition), arguments = joined(inputs)] {
    return call_program(*program, arguments);
  };
}

template <class E>
bool is_a(const std::exception& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

std::optional<ErrorKind> kind_of(const std::exception& error) {
  if (is_a<ShapeError>(error)) return ErrorKind::shape;
  if (is_a<UsageError>(error)) return ErrorKind::usage;
  if (is_a<IndexError>(error)) return ErrorKind::index;
  if (is_a<ArithmeticError>(error)) return ErrorKind::arithmetic;
  return is_a<RequirementError>(error) ? std::optional(ErrorKind::requirement) : std::nullopt;
}

}  // namespace

Attempt attempt(const Sketch& sketch, const Opener& open, int runs, std::optional<int> stand_in) {
  Attempt made;
  Writer writer(sketch, stand_in, made.record);
  Dice dice(mix(sketch.seed, 0));
  try {
    const Context context = open(any_config(writer, dice.fork(), sketch.tiles));
    const std::vector<Thing> inputs = any_inputs(writer, dice.fork());
    const auto body = [&, own = dice.fork()](Fields given) {
      return write_program(writer, own, inputs, given, made.tolerances);
    };
    const Values data = collect(inputs, [](const Thing& input) { return input.fields[0]; });
    const std::function<Values()> run = prepare(context, dice.fork(), data, body, made.record);
    while (std::ssize(made.results) < runs) {
      Values results = run();
      for (const Value& result : results) storage_of(result).on_host();
      made.results.push_back(std::move(results));
    }
  } catch (const std::exception& error) {
    made.error = error.what();
    made.kind = kind_of(error);
  }
  return made;
}

}  // namespace keel::test::generator
