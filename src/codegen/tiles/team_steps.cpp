// The steps of a tile program that the threads of a team do together, by the primitives of kernels/block/team_steps.h.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "analysis/accesses.hpp"
#include "analysis/operators.hpp"
#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/embedded.hpp"
#include "codegen/tiles/writer.hpp"
#include "ir/splice.hpp"

namespace keel::detail::codegen {
namespace {

std::vector<std::string> fields_of(std::string_view value, std::size_t count) {
  std::vector<std::string> fields;
  while (fields.size() < count) fields.push_back(fmt::format("{}.field{}", value, fields.size()));
  return fields;
}

/// What an operator uses that does not depend on its operands, other than constants.
ir::Ids invariants_of(const ir::Function& combine) {
  const analysis::Accesses accesses(combine);
  const auto is_invariant = [&](ir::Id id) {
    return combine[id].op != Op::constant && !accesses.depends(id, combine.parameters()) && combine[id].home == 0;
  };
  const std::vector<bool> is_needed = ir::needed_by(combine, combine.results(), is_invariant);
  ir::Ids found;
  for (ir::Id id = 0; id < combine.values.size(); ++id) {
    if (is_needed[id] && is_invariant(id)) found.push_back(id);
  }
  return found;
}

/// The operator, which takes its `invariants` as parameters before its operands.
ir::FunctionPtr closed(const ir::Function& combine, const ir::Ids& invariants) {
  ir::Builder b;
  std::map<ir::Id, ir::Id> parameters;
  for (const ir::Id id : joined(invariants, combine.parameters())) parameters[id] = b.parameter(combine[id].type);
  const ir::Ids results = ir::splice_given(b, combine, 0, combine.results(), [&](ir::Id id) {
    return parameters.contains(id) ? std::optional(parameters.at(id)) : std::nullopt;
  });
  return std::move(b).finish(results);
}

}  // namespace

void TileWriter::for_each_chunk(Space space, const Body& body) {
  if (program_.is_one_chunk(space)) return block("", [&] { line("const int base = 0, is_whole = 0;"), body(); });
  const auto write_chunk = [&](bool is_whole) {
    line("const int is_whole = {:d};", is_whole);
    body();
    line("REJOIN();");
  };
  const int chunk = program_.team * program_.items_for(space);
  block("", [&] {
    line("{} base = 0;", is_endless(space) ? "i64" : "int");
    block(fmt::format("FOR_WHOLE_CHUNKS({}, {})", size_of(space), chunk), [&] { write_chunk(true); });
    block(fmt::format("FOR_OTHER_CHUNKS({}, {})", size_of(space), chunk), [&] { write_chunk(false); });
  });
}

/// Whether a thread beyond the end may compute the last element again, with garbage for what is in registers. It then
/// needs no branch, so that all its loads are issued at once.
bool TileWriter::may_repeat(const plan::Stage& stage) const {
  const ir::Function& function = *stage.function;
  const analysis::Accesses accesses(function);
  return program_.size_of(stage.space).least > 0 && !function.may_fail() && !function.has_loop() &&
         std::ranges::none_of(function.values, [&](const ir::Instruction& load) {
           return load.op == Op::load && accesses.is_gathered(load.operands[1]);
         });
}

void TileWriter::for_each_item(Space space, int items, bool may_repeat,
                               const std::function<void(const Position&)>& body) {
  block(fmt::format("UNROLL for (int e = 0; e < {}; ++e)", items), [&] {
    const std::int64_t sure = program_.is_one_chunk(space) ? program_.size_of(space).least / program_.team : 0;
    const char* const index = is_endless(space) ? "i64" : "int";
    line("const {} wanted = base + e * TEAM_SIZE + team_rank();", index);
    line("const bool is_live = is_whole || e < {} || wanted < {};", sure, size_of(space));
    line("const {} flat = is_live ? wanted : {} - 1;", index, size_of(space));
    block(may_repeat ? "" : "if (is_live)", [&] {
      body({"flat", coordinates_of("flat", space), may_repeat ? "is_live" : ""});
    });
  });
}

/// Includes the primitives for a step's value and operator, once, and computes the scalars that the operator
/// `captured`. Gives the suffix of their names.
std::string TileWriter::declare_primitives(const plan::Kernel& step, std::span<const Type> types, int items) {
  const std::string number = std::to_string(&step - plan_.kernels.data());
  const ir::Ids captured = step.combine ? invariants_of(*step.combine) : ir::Ids{};
  const Names variables = collect(captured, [](ir::Id id) { return fmt::format("captured.v{}", id); });
  line("Captured{} captured = {{0}};", number);
  if (!captured.empty()) {
    block("", [&] {
      const Code code = code_of(step, *step.combine, Names(2 * types.size(), "0"), captured);
      add_code(code);
      assign(variables, code.results);
    });
  }
  if (!declared_.insert(&step).second) return number;

  std::string members, operation;
  for (const ir::Id id : captured) members += fmt::format("  {} v{};\n", ir::name_of((*step.combine)[id].type), id);
  const Names left = fields_of("left", types.size()), right = fields_of("right", types.size());
  if (step.combine) {
    const ir::FunctionPtr combine = closed(*step.combine, captured);
    const Code code = emit(*combine, joined(variables, left, right), combine->results());
    operation = code.statements + fmt::format("const Value{} combined = {{{}}};\nreturn combined;\n", number,
                                              fmt::join(code.results, ", "));
  } else {
    for (std::size_t k = 0; k + 1 < types.size(); ++k)
      operation += fmt::format("if ({0} != {1}) return {0} < {1};\n", left[k], right[k]);
    operation += fmt::format("return {} < {};\n", left.back(), right.back());
  }
  head_ += declare_fields("Value" + number, types) +
           fmt::format(
               "typedef struct {{\n{members}  int nothing;\n}} Captured{k};\n\n"
               "DEVICE {result} {name}{k}(Captured{k} captured, Value{k} left, Value{k} right) {{\n{body}}}\n\n"
               "#define STEP(name) name##{k}\n#define ITEMS {items}\n#define SORTS {sorts:d}\n#define IN_ANY_ORDER "
               "{any:d}\n",
               fmt::arg("members", members), fmt::arg("k", number),
               fmt::arg("result", step.combine ? "Value" + number : "bool"),
               fmt::arg("name", step.combine ? "combine" : "is_before"), fmt::arg("body", indented(operation, 2)),
               fmt::arg("items", items), fmt::arg("sorts", !step.combine),
               fmt::arg("any", program_.folds_in_any_order(step, program_.team))) +
           std::string(kernel_file("block/team_steps.h"));
  return number;
}

void TileWriter::write_team_fold(const plan::Kernel& step) {
  const Space space = step.produce.space;
  const int items = program_.items_for(space);
  const std::size_t width = step.value_types.size();
  const std::string k = declare_primitives(step, step.value_types, items);
  const std::vector<Op> basic = analysis::OperatorTraits(step.combine.get(), width).basic;
  Names start(width, "0");
  for (std::size_t field = 0; field < basic.size(); ++field)
    start[field] = literal(step.value_types[field], analysis::neutral(basic[field], step.value_types[field]));
  line("Value{} total = {{{}}};", k, fmt::join(start, ", "));

  // A thread sets its total aside now and then, so that a very long sum keeps its small terms.
  const bool in_any_order = program_.folds_in_any_order(step, program_.team),
             sets_aside = !basic.empty() && is_endless(space);
  if (sets_aside) line("const Value{0} neutral = total; Value{0} aside = total;", k);
  for_each_chunk(space, [&] {
    if (!in_any_order) line("Value{} values[{}] = {{{{0}}}};", k, items);
    for_each_item(space, items, may_repeat(step.produce), [&](const Position& position) {
      line("const Value{} value = {{{}}};", k, fmt::join(run_stage(step, step.produce, position), ", "));
      if (!in_any_order) return line("values[e] = value;");
      line("if (is_live) total = {}combine{}(captured, total, value);",
           basic.empty() ? "base == 0 && e == 0 ? value : " : "", k);
    });
    if (!in_any_order)
      line("fold_chunk{}(captured, values, stretch_count({} - base, {}), &total, base > 0, words);", k, size_of(space),
           items * program_.team);
    if (sets_aside)
      line("if ((base / {} & 255) == 255) aside = combine{}(captured, aside, total), total = neutral;",
           items * program_.team, k);
  });
  if (sets_aside) line("total = combine{}(captured, aside, total);", k);
  if (in_any_order) line("total = fold_ranks{}(captured, total, TEAM_SIZE, words);", k);
  block("", [&] {
    run_stage(step, *step.consume, {"0"}, joined(Names{size_of(space) + " > 0"}, fields_of("total", width)));
  });
}

void TileWriter::write_team_scan(const plan::Kernel& step) {
  const Space space = step.produce.space;
  const int items = program_.items_for(space);
  const std::size_t width = step.value_types.size();
  const std::string k = declare_primitives(step, step.value_types, items);
  // The consumer of an exclusive scan uses only what comes before its element, and any other only its own total.
  const ir::Function& consume = *step.consume->function;
  const std::vector<bool> is_needed = ir::needed_by(consume, consume.results());
  const bool is_exclusive = std::ranges::any_of(std::span(consume.parameters()).last(2 * width).first(width),
                                                [&](ir::Id id) { return bool{is_needed[id]}; });

  line("Value{} carry = {{0}};", k);
  for_each_chunk(space, [&] {
    line("Value{} values[{}] = {{{{0}}}};", k, items);
    for_each_item(space, items, may_repeat(step.produce), [&](const Position& position) {
      assign(fields_of("values[e]", width), run_stage(step, step.produce, position));
    });
    line("scan_chunk{}(captured, values, {}, &carry, base > 0, words);", k, is_exclusive);
    for_each_item(space, items, may_repeat(*step.consume), [&](const Position& position) {
      run_stage(step, *step.consume, position, joined(fields_of("values[e]", width), fields_of("values[e]", width)));
    });
  });
}

void TileWriter::write_team_sort(const plan::Kernel& step) {
  const auto& sort = std::get<plan::LibraryCall>(step.skeleton);
  const Space space = step.produce.space;
  const int items = program_.items_to_sort(space);
  const std::vector types = collect(sort.from, [&](ir::Id argument) { return step.arguments[argument].type; });
  const std::string k = declare_primitives(step, types, items);
  const auto elements = [&](const ir::Ids& arguments) {
    return collect(arguments, [&](ir::Id argument) { return element(step.arguments[argument].slot, "flat"); });
  };
  const Names values = fields_of("values[e]", types.size());

  line("const int base = 0, is_whole = 0;");
  line("Value{} values[{}];", k, items);
  block(fmt::format("UNROLL for (int e = 0; e < {}; ++e)", items),
        [&] { assign(values, collect(types, [](Type type) { return literal(type, ir::highest(type)); })); });
  for_each_item(space, items, false, [&](const Position& /*position*/) { assign(values, elements(sort.from)); });
  line("sort{}(captured, values, {}, words);", k,
       std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(program_.size_of(space).most, 1))));
  for_each_item(space, items, false, [&](const Position& /*position*/) { assign(elements(sort.to), values); });
}

}  // namespace keel::detail::codegen
