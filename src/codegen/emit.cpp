#include "codegen/emit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/c_text.hpp"
#include "codegen/emitter.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using ir::Id;
using ir::name_of;

std::string cast(Type from, Type to, std::string_view x) {
  if (is_narrow_float(from)) return fmt::format("from_{}({})", name_of(from), x);
  if (is_narrow_float(to)) return fmt::format("to_{}({})", name_of(to), x);
  if (to == Type::boolean) return fmt::format("{} != 0", x);
  if (!is_floating(from) || is_floating(to)) return std::string(x);
  if (from == Type::f32 && to == Type::i32) return fmt::format("truncate_to_i32({})", x);
  const auto limit = [&](ir::Word word) { return literal(from, ir::cast_word(to, from, word)); };
  // NaN fails all three tests. The last also keeps g++ 12 from making -0 of `(double)(int)-0.5`.
  return fmt::format("{x} >= {} ? {} : {x} <= {} ? {} : fabs({x}) >= 1 ? ({}){x} : {}", limit(ir::highest(to)),
                     literal(to, ir::highest(to)), limit(ir::lowest(to)), literal(to, ir::lowest(to)), name_of(to),
                     literal(to, 0), fmt::arg("x", x));
}

std::string or_zero(const std::string& tag) { return tag.empty() ? "0" : tag; }

std::string unless(const std::string& tag, std::string_view instead, const std::string& expression) {
  return tag.empty() ? expression : fmt::format("{} ? {} : {}", tag, instead, expression);
}

std::string uniform_source(Op op, Type type, std::vector<std::string> x) {
  const ir::OpInfo& info = ir::info(op);
  x.resize(3);
  return fmt::format(fmt::runtime(is_floating(type) ? info.floating_source : info.integer_source), fmt::arg("a", x[0]),
                     fmt::arg("b", x[1]), fmt::arg("c", x[2]), fmt::arg("T", name_of(type)),
                     fmt::arg("U", name_of(bits_type(type))), fmt::arg("W", size_of(type) == 8 ? "u64" : "u32"),
                     fmt::arg("bits", 8 * size_of(type)));
}

}  // namespace

Emitter::Emitter(const ir::Function& function, std::span<const Id> roots, const std::map<Id, std::string>& given,
                 Setting setting)
    : function_(function),
      given_(given),
      setting_(std::move(setting)),
      needed_(ir::needed_by(function, roots)),
      names_(needed_.size()),
      tags_(needed_.size()) {
  std::map<std::pair<Id, Id>, Id> first_of_angle;
  for (Id id = 0; id < needed_.size(); ++id) {
    const ir::Instruction& value = function[id];
    if (!needed_[id] || (value.op != Op::sin && value.op != Op::cos) || given.contains(id)) continue;
    const Id first = first_of_angle.try_emplace({value.home, value.operands[0]}, id).first->second;
    if (function[first].op != value.op && twins_.try_emplace(first, id).second) twins_[id] = first;
  }
}

Code Emitter::run(std::span<const std::string> parameters, std::span<const Id> roots, std::size_t first_site) && {
  emit_region(0, parameters);
  Code code{{}, names_of(roots), first_tag(roots), {}};
  code.statements = parked_ + text_;
  if (code.failure.empty()) return code;

  code.raise =
      fmt::format("if ({}) {{\n  GLOBAL u64* shown = claim_failure(args->records, args->record_key, {} + {} - 1);\n",
                  code.failure, first_site, code.failure);
  for (const Id check : checks_) {
    code.raise += fmt::format("  if (shown && {} == {}) {{", code.failure, function_[check].immediate + 1);
    for (std::size_t k = 1; k < function_[check].operands.size(); ++k) {
      const Id value = function_[check].operands[k];
      code.raise += fmt::format(
          " shown[{}] = {};", k - 1,
          is_parked(value) ? fmt::format("p{}_{}", check, k) : to_word(function_[value].type, names_[value]));
    }
    code.raise += " }\n";
  }
  code.raise += "}\n";
  return code;
}

void Emitter::block(std::string_view head, const std::function<void()>& body) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
  body();
  --depth_;
  line("}}");
}

Emitter::Names Emitter::names_of(std::span<const Id> ids) const {
  return collect(ids, [&](Id id) { return names_[id]; });
}

// Values and tags are not declared `const`. Clang looks through such variables, down both arms of each `?:`, and so
// takes exponential time over a chain of them.
void Emitter::define(Id id, std::string_view expression) {
  names_[id] = fmt::format("v{}", id);
  line("{0} v{1} = ({0})({2});", name_of(function_[id].type), id, expression);
}

std::string Emitter::define_tag(std::string_view expression) {
  line("int t{} = {};", ++tag_count_, expression);
  return fmt::format("t{}", tag_count_);
}

std::string Emitter::first_tag(std::span<const Id> ids) {
  std::vector<std::string> tags;
  for (const Id id : ids) {
    if (!tags_[id].empty() && std::ranges::find(tags, tags_[id]) == tags.end()) tags.push_back(tags_[id]);
  }
  if (tags.size() <= 1) return tags.empty() ? "" : tags[0];
  std::string chain;
  for (const std::string& tag : tags) chain += &tag == &tags.back() ? tag : fmt::format("{0} ? {0} : ", tag);
  return define_tag(chain);
}

const ir::Ids& Emitter::emit_region(Id region, std::span<const std::string> parameters) {
  const ir::Function::Region& code = function_.regions[region];
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (needed_[code.parameters[k]]) define(code.parameters[k], parameters[k]);
  }
  for (const Id id : code.body) {
    if (needed_[id]) emit_value(id);
  }
  return code.results;
}

void Emitter::emit_value(Id id) {
  const ir::Instruction& value = function_[id];
  if (const auto known = given_.find(id); known != given_.end()) return define(id, known->second);
  const std::vector<std::string> x = names_of(value.operands);
  const Type from = x.empty() ? value.type : function_[value.operands[0]].type;
  if (value.op == Op::select) return emit_select(id, x);
  const std::string& tag = tags_[id] = first_tag(value.operands);
  if (value.op == Op::max && is_signed(from) && x[1] == literal(from, 0))
    return define(id, fmt::format("not_negative({})", x[0]));
  switch (value.op) {
    case Op::constant: names_[id] = literal(value.type, value.immediate); return;
    case Op::argument: names_[id] = fmt::format("args->a{}", value.immediate); return;
    case Op::guard: names_[id] = x[1]; return;
    case Op::cast: return define(id, cast(from, value.type, x[0]));
    case Op::bit_cast: return define(id, from_word(value.type, to_word(from, x[0])));
    case Op::load:
      if (const auto reader = setting_.readers.find(function_[value.operands[0]].immediate);
          reader != setting_.readers.end()) {
        return define(id, unless(tag, "0", reader->second(std::span(x).subspan(1))));
      }
      return define(id, unless(tag, "0", fmt::format("LOAD({} + {})", x[0], x[1])));
    case Op::sin:
    case Op::cos: return emit_sine_or_cosine(id, x[0]);
    case Op::check: return emit_check(id, x);
    case Op::branch: return emit_branch(id, x[0]);
    case Op::while_loop:
    case Op::for_loop: return emit_loop(id, x);
    case Op::reduce: return emit_fold(id, x[0]);
    case Op::result:
      names_[id] = fmt::format("s{}_{}", value.operands[0], value.immediate);
      if (value.may_fail && function_[value.operands[0]].op == Op::branch) tags_[id] = "t" + names_[id];
      return;
    default: return define(id, uniform_source(value.op, from, x));
  }
}

// The sine and the cosine of one angle share most of their work, so the first of the two computes both.
void Emitter::emit_sine_or_cosine(Id id, const std::string& angle) {
  const ir::Instruction& value = function_[id];
  const auto twin = twins_.find(id);
  if (twin == twins_.end()) return define(id, uniform_source(value.op, value.type, {angle}));
  names_[id] = fmt::format("v{}", id);
  if (twin->second < id) return;
  const auto [sine, cosine] = value.op == Op::sin ? std::pair{id, twin->second} : std::pair{twin->second, id};
  line("{} v{}, v{};", name_of(value.type), sine, cosine);
  line("SINE_AND_COSINE({}, v{}, v{});", angle, sine, cosine);
}

void Emitter::emit_select(Id id, const Names& x) {
  define(id, fmt::format("{} ? {} : {}", x[0], x[1], x[2]));
  if (!function_[id].may_fail) return;
  const auto tag = [&](std::size_t k) { return tags_[function_[id].operands[k]]; };
  tags_[id] = define_tag(unless(tag(0), tag(0), fmt::format("{} ? {} : {}", x[0], or_zero(tag(1)), or_zero(tag(2)))));
}

bool Emitter::is_parked(Id shown) const {
  return function_[shown].op != Op::constant && function_[shown].op != Op::argument;
}

void Emitter::emit_check(Id id, const Names& x) {
  const ir::Instruction& check = function_[id];
  // The operator of a nested fold is emitted more than once.
  const bool is_new = std::ranges::find(checks_, id) == checks_.end();
  if (is_new) checks_.push_back(id);
  names_[id] = x[0];
  tags_[id] = define_tag(unless(tags_[id], tags_[id], fmt::format("{} ? 0 : {}", x[0], check.immediate + 1)));
  for (std::size_t k = 1; k < x.size(); ++k) {
    if (!is_parked(check.operands[k])) continue;
    if (is_new) parked_ += fmt::format("u64 p{}_{} = 0;\n", id, k);
    line("p{}_{} = {};", id, k, to_word(function_[check.operands[k]].type, x[k]));
  }
}

void Emitter::assign(const Names& variables, const Names& values) {
  for (std::size_t k = 0; k < variables.size(); ++k) line("{} = {};", variables[k], values[k]);
}

void Emitter::emit_branch(Id id, const std::string& condition) {
  const ir::Instruction& branch = function_[id];
  Names variables;
  for (const Type type : ir::types_of(function_, function_.regions[branch.regions[0]].results)) {
    variables.push_back(fmt::format("s{}_{}", id, variables.size()));
    line("{} {} = 0;", name_of(type), variables.back());
    if (branch.may_fail) line("int t{} = {};", variables.back(), or_zero(tags_[id]));
  }
  const auto side = [&](Id region) {
    const ir::Ids& results = emit_region(region, {});
    assign(variables, names_of(results));
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (!tags_[results[k]].empty()) line("t{} = {};", variables[k], tags_[results[k]]);
    }
  };
  if (!tags_[id].empty()) line("if ({}) {{}} else", tags_[id]);
  block(fmt::format("if ({})", condition), [&] { side(branch.regions[0]); });
  block("else", [&] { side(branch.regions[1]); });
}

std::string Emitter::start_loop_tag(Id loop) {
  if (!function_[loop].may_fail) return "true";
  line("int ts{} = {};", loop, or_zero(tags_[loop]));
  tags_[loop] = fmt::format("ts{}", loop);
  return "!" + tags_[loop];
}

void Emitter::pass_tag(Id loop, const ir::Ids& values) {
  if (const std::string tag = first_tag(values); !tag.empty()) line("ts{0} = ts{0} ? ts{0} : {1};", loop, tag);
}

void Emitter::emit_loop(Id id, const Names& x) {
  const ir::Instruction& loop = function_[id];
  const std::size_t bounds = loop.op == Op::for_loop ? 2 : 0;
  Names state;
  for (std::size_t k = bounds; k < x.size(); ++k) {
    state.push_back(fmt::format("s{}_{}", id, k - bounds));
    line("{} {} = {};", name_of(function_[loop.operands[k]].type), state.back(), x[k]);
  }
  const std::string sound = start_loop_tag(id);
  const auto step = [&](Id region, const Names& parameters) {
    const ir::Ids& results = emit_region(region, parameters);
    assign(state, names_of(results));
    pass_tag(id, results);
  };
  if (loop.op == Op::for_loop) {
    return block(fmt::format("for (i64 round{0} = {1}; round{0} < {2} && {3}; ++round{0})", id, x[0], x[1], sound),
                 [&] { step(loop.regions[0], joined(Names{fmt::format("round{}", id)}, state)); });
  }
  block(fmt::format("while ({})", sound), [&] {
    const ir::Ids& condition = emit_region(loop.regions[0], state);
    pass_tag(id, condition);
    line("if (!({} && {})) break;", sound, names_[condition[0]]);
    step(loop.regions[1], state);
  });
}

Code emit(const ir::Function& function, std::span<const std::string> parameters, std::span<const Id> roots,
          std::size_t first_site, const std::map<Id, std::string>& given, Setting setting) {
  return Emitter(function, roots, given, std::move(setting)).run(parameters, roots, first_site);
}

}  // namespace keel::detail::codegen
