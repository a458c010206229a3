#include "codegen/emit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using ir::Id;
using ir::name_of;

std::string to_word(Type type, std::string_view value) {
  return is_floating(type) ? fmt::format("as_{}({})", name_of(bits_type(type)), value) : fmt::format("(u64){}", value);
}

std::string cast(Type from, Type to, std::string_view x) {
  if (to == Type::boolean) return fmt::format("{} != 0", x);
  if (!is_floating(from) || is_floating(to)) return std::string(x);
  if (from == Type::f32 && to == Type::i32) return fmt::format("truncate_to_i32({})", x);
  const auto limit = [&](ir::Word word) { return literal(from, ir::cast_word(to, from, word)); };
  return fmt::format("{x} >= {} ? {} : {x} > {} ? ({}){x} : {x} != {x} ? {} : {}", limit(ir::highest(to)),
                     literal(to, ir::highest(to)), limit(ir::lowest(to)), name_of(to), literal(to, 0),
                     literal(to, ir::lowest(to)), fmt::arg("x", x));
}

class Emitter {
 public:
  Emitter(const ir::Function& function, std::span<const Id> roots, const std::map<Id, std::string>& given)
      : function_(function),
        given_(given),
        needed_(ir::needed_by(function, roots)),
        names_(needed_.size()),
        tags_(needed_.size()) {}

  Code run(std::span<const std::string> parameters, std::span<const Id> roots, std::size_t first_site) && {
    emit_region(0, parameters);
    Code code{{}, names_of(roots), first_tag(roots), {}};
    code.statements = parked_ + text_;
    if (code.failure.empty()) return code;

    code.raise =
        fmt::format("if ({}) {{\n  GLOBAL u64* shown = claim_failure(args->records, args->ticket, {} + {} - 1);\n",
                    code.failure, first_site, code.failure);
    for (const Id check : checks_) {
      code.raise += fmt::format("  if (shown && {} == {}) {{", code.failure, function_[check].immediate + 1);
      for (std::size_t k = 1; k < function_[check].operands.size(); ++k)
        code.raise += fmt::format(" shown[{}] = p{}_{};", k - 1, check, k);
      code.raise += " }\n";
    }
    code.raise += "}\n";
    return code;
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(2 * depth_, ' ') + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  [[nodiscard]] std::vector<std::string> names_of(std::span<const Id> ids) const {
    return collect(ids, [&](Id id) { return names_[id]; });
  }

  void define(Id id, std::string_view expression) {
    names_[id] = fmt::format("v{}", id);
    line("const {0} v{1} = ({0})({2});", name_of(function_[id].type), id, expression);
  }

  std::string define_tag(std::string_view expression) {
    line("const int t{} = {};", ++tag_count_, expression);
    return fmt::format("t{}", tag_count_);
  }

  /// The tag of the first of the values that has failed, or nothing if none can.
  std::string first_tag(std::span<const Id> ids) {
    std::vector<std::string> tags;
    for (const Id id : ids) {
      if (!tags_[id].empty() && std::ranges::find(tags, tags_[id]) == tags.end()) tags.push_back(tags_[id]);
    }
    if (tags.size() <= 1) return tags.empty() ? "" : tags[0];
    std::string chain;
    for (const std::string& tag : tags) chain += &tag == &tags.back() ? tag : fmt::format("{0} ? {0} : ", tag);
    return define_tag(chain);
  }

  static std::string or_zero(const std::string& tag) { return tag.empty() ? "0" : tag; }
  static std::string unless(const std::string& tag, std::string_view instead, const std::string& expression) {
    return tag.empty() ? expression : fmt::format("{} ? {} : {}", tag, instead, expression);
  }

  void emit_region(Id region, std::span<const std::string> parameters) {
    const ir::Function::Region& code = function_.regions[region];
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      if (needed_[code.parameters[k]]) define(code.parameters[k], parameters[k]);
    }
    for (const Id id : code.body) {
      if (needed_[id]) emit_value(id);
    }
  }

  void emit_value(Id id) {
    const ir::Instruction& value = function_[id];
    if (const auto known = given_.find(id); known != given_.end()) return define(id, known->second);
    const std::vector<std::string> x = names_of(value.operands);
    const Type from = x.empty() ? value.type : function_[value.operands[0]].type;
    if (value.op == Op::select) return emit_select(id, x);
    const std::string& tag = tags_[id] = first_tag(value.operands);
    switch (value.op) {
      case Op::constant: names_[id] = literal(value.type, value.immediate); return;
      case Op::argument: names_[id] = fmt::format("args->a{}", value.immediate); return;
      case Op::guard: names_[id] = x[1]; return;
      case Op::cast: return define(id, cast(from, value.type, x[0]));
      case Op::bit_cast: return define(id, from_word(value.type, to_word(from, x[0])));
      case Op::load: return define(id, unless(tag, "0", fmt::format("LOAD({} + {})", x[0], x[1])));
      case Op::check: return emit_check(id, x);
      case Op::branch: return emit_branch(id, x[0]);
      case Op::while_loop:
      case Op::for_loop: return emit_loop(id, x);
      case Op::result:
        names_[id] = fmt::format("s{}_{}", value.operands[0], value.immediate);
        if (value.may_fail && function_[value.operands[0]].op == Op::branch) tags_[id] = "t" + names_[id];
        return;
      default: return define(id, uniform_source(value.op, from, x));
    }
  }

  static std::string uniform_source(Op op, Type type, std::vector<std::string> x) {
    const ir::OpInfo& info = ir::info(op);
    x.resize(3);
    return fmt::format(fmt::runtime(is_floating(type) ? info.floating_source : info.integer_source),
                       fmt::arg("a", x[0]), fmt::arg("b", x[1]), fmt::arg("c", x[2]), fmt::arg("T", name_of(type)),
                       fmt::arg("U", name_of(bits_type(type))), fmt::arg("W", size_of(type) == 8 ? "u64" : "u32"),
                       fmt::arg("bits", 8 * size_of(type)));
  }

  void emit_select(Id id, const std::vector<std::string>& x) {
    define(id, fmt::format("{} ? {} : {}", x[0], x[1], x[2]));
    if (!function_[id].may_fail) return;
    const auto tag = [&](std::size_t k) { return tags_[function_[id].operands[k]]; };
    tags_[id] = define_tag(unless(tag(0), tag(0), fmt::format("{} ? {} : {}", x[0], or_zero(tag(1)), or_zero(tag(2)))));
  }

  void emit_check(Id id, const std::vector<std::string>& x) {
    const ir::Instruction& check = function_[id];
    checks_.push_back(id);
    names_[id] = x[0];
    tags_[id] = define_tag(unless(tags_[id], tags_[id], fmt::format("{} ? 0 : {}", x[0], check.immediate + 1)));
    for (std::size_t k = 1; k < x.size(); ++k) {
      parked_ += fmt::format("u64 p{}_{} = 0;\n", id, k);
      line("p{}_{} = {};", id, k, to_word(function_[check.operands[k]].type, x[k]));
    }
  }

  /// Emits a region and its closing brace. Its results go to the variables of `control`, and then `finish` runs.
  template <class Finish>
  void emit_block(Id control, Id region, std::span<const std::string> parameters, const Finish& finish) {
    ++depth_;
    emit_region(region, parameters);
    const ir::Ids& results = function_.regions[region].results;
    for (std::size_t k = 0; k < results.size(); ++k) line("s{}_{} = {};", control, k, names_[results[k]]);
    finish(results);
    --depth_;
    line("}}");
  }

  void emit_branch(Id id, const std::string& condition) {
    const ir::Instruction& branch = function_[id];
    const ir::Ids& results = function_.regions[branch.regions[0]].results;
    for (std::size_t k = 0; k < results.size(); ++k) {
      line("{} s{}_{} = 0;", name_of(function_[results[k]].type), id, k);
      if (branch.may_fail) line("int ts{}_{} = {};", id, k, or_zero(tags_[id]));
    }
    const auto pass_tags = [&](const ir::Ids& values) {
      for (std::size_t k = 0; k < values.size(); ++k) {
        if (!tags_[values[k]].empty()) line("ts{}_{} = {};", id, k, tags_[values[k]]);
      }
    };
    if (!tags_[id].empty()) line("if ({}) {{}} else", tags_[id]);
    line("if ({}) {{", condition);
    emit_block(id, branch.regions[0], {}, pass_tags);
    line("else {{");
    emit_block(id, branch.regions[1], {}, pass_tags);
  }

  void emit_loop(Id id, const std::vector<std::string>& x) {
    const ir::Instruction& loop = function_[id];
    const std::size_t bounds = loop.op == Op::for_loop ? 2 : 0;
    std::vector<std::string> state;
    for (std::size_t k = bounds; k < x.size(); ++k) {
      state.push_back(fmt::format("s{}_{}", id, k - bounds));
      line("{} {} = {};", name_of(function_[loop.operands[k]].type), state.back(), x[k]);
    }
    if (loop.may_fail) {
      line("int ts{} = {};", id, or_zero(tags_[id]));
      tags_[id] = fmt::format("ts{}", id);
    }
    const std::string sound = loop.may_fail ? "!" + tags_[id] : "true";
    const auto pass_tag = [&](const ir::Ids& values) {
      if (const std::string tag = first_tag(values); !tag.empty()) line("ts{} = {};", id, tag);
    };
    if (loop.op == Op::for_loop) {
      line("for (i64 i{0} = {1}; i{0} < {2} && {3}; ++i{0}) {{", id, x[0], x[1], sound);
      return emit_block(id, loop.regions[0], joined(std::vector{fmt::format("i{}", id)}, state), pass_tag);
    }
    line("while ({}) {{", sound);
    ++depth_;
    emit_region(loop.regions[0], state);
    const ir::Ids& verdict = function_.regions[loop.regions[0]].results;
    pass_tag(verdict);
    line("if (!({} && {})) break;", sound, names_[verdict[0]]);
    --depth_;
    emit_block(id, loop.regions[1], state, pass_tag);
  }

  const ir::Function& function_;
  const std::map<Id, std::string>& given_;
  std::vector<bool> needed_;
  std::vector<std::string> names_, tags_;
  ir::Ids checks_;
  std::string parked_, text_;
  std::size_t depth_ = 0;
  int tag_count_ = 0;
};

}  // namespace

Code emit(const ir::Function& function, std::span<const std::string> parameters, std::span<const Id> roots,
          std::size_t first_site, const std::map<Id, std::string>& given) {
  return Emitter(function, roots, given).run(parameters, roots, first_site);
}

std::string_view stored_name(Type type) { return name_of(type == Type::boolean ? Type::u8 : type); }

Type bits_type(Type type) {
  const int size = size_of(type);
  return size == 1 ? Type::u8 : size == 2 ? Type::u16 : size == 4 ? Type::u32 : Type::u64;
}

std::string literal(Type type, ir::Word word) {
  const std::string digits =
      size_of(type) == 8 ? fmt::format("{:#x}ul", word) : fmt::format("{:#x}u", word & 0xffffffffU);
  if (is_floating(type)) return fmt::format("as_{}({})", name_of(type), digits);
  return fmt::format("(({}){})", name_of(type), word < 1000 ? std::to_string(word) : digits);
}

std::string from_word(Type type, std::string_view word) {
  if (!is_floating(type)) return fmt::format("({}){}", name_of(type), word);
  return fmt::format("as_{}(({}){})", name_of(type), name_of(bits_type(type)), word);
}

std::string indented(std::string_view lines, int spaces) {
  std::string text;
  for (const char c : lines) {
    if (text.empty() || text.back() == '\n') text.append(static_cast<std::size_t>(spaces), ' ');
    text += c;
  }
  return text;
}

}  // namespace keel::detail::codegen
