// Nested folds as loops.
//
// A fold goes stretch by stretch and then combines the stretches, which keeps floating sums accurate.
#include <algorithm>

#include "analysis/operators.hpp"
#include "codegen/c_text.hpp"
#include "codegen/emitter.hpp"
#include "codegen/vector_fold.hpp"
#include "plan/tiles/program.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using ir::Id;

/// Whether a region has no check and no loop of its own, so that it can run on after a failure, and be vectorised.
bool is_straight(const ir::Function& function, Id region) {
  return region == ir::none || std::ranges::all_of(function.regions[region].body, [&](Id id) {
           const ir::Instruction& value = function[id];
           return value.op != Op::check && !ir::is_loop(value.op) && is_straight(function, value.regions[0]) &&
                  is_straight(function, value.regions[1]);
         });
}

/// The most elements of a fold, if its length is a constant or is cut to one.
std::optional<std::int64_t> max_length(const ir::Function& function, Id fold) {
  const ir::Instruction& length = function[function[fold].operands[0]];
  for (const Id id : length.op == Op::min ? length.operands : function[fold].operands) {
    if (function[id].op == Op::constant) return ir::from_word<std::int64_t>(function[id].immediate);
  }
  return std::nullopt;
}

}  // namespace

struct Emitter::Fold {
  Id id;
  Id produce, combine;
  std::vector<Type> types;
  std::vector<Op> basic;  // If it has any, totals start from their neutral values, and take elements in any order.
  bool is_straight;
  std::string sound{};  // The condition for going on.
};

Emitter::Names Emitter::declare_total(const Fold& fold, std::string_view prefix) {
  Names total;
  for (const Type type : fold.types) {
    const ir::Word start = fold.basic.empty() ? 0 : analysis::neutral(fold.basic[total.size()], type);
    total.push_back(fmt::format("{}{}_{}", prefix, fold.id, total.size()));
    line("{} {} = {};", ir::name_of(type), total.back(), literal(type, start));
  }
  return total;
}

void Emitter::accumulate(const Fold& fold, const Names& total, const Names& later, std::string_view has_begun) {
  const bool always = !fold.basic.empty() || has_begun.empty();
  block(always ? "" : fmt::format("if ({})", has_begun), [&] {
    const ir::Ids& results = emit_region(fold.combine, joined(total, later));
    assign(total, names_of(results));
    pass_tag(fold.id, results);
  });
  if (!always) block("else", [&] { assign(total, later); });
}

Emitter::Names Emitter::emit_element(const Fold& fold, const std::string& index) {
  const ir::Ids& element = emit_region(fold.produce, {&index, 1});
  if (const std::string tag = first_tag(element); !tag.empty()) {
    line("ts{0} = {1} > ts{0} ? {1} : ts{0};", fold.id, tag);
    if (!fold.is_straight) line("if (ts{}) break;", fold.id);
  }
  return names_of(element);
}

void Emitter::fold_in_turn(const Fold& fold, const Names& total) {
  // An index that is stepped, and not worked out from the counter, lets unrolled loads share one address.
  line("i64 at{0} = first{0};", fold.id);
  const std::string head = fmt::format("for (int j{0} = 0; j{0} < count{0} && {1}; ++j{0}, ++at{0})", fold.id,
                                       fold.is_straight ? "true" : fold.sound);
  // Few threads run where shared memory is read, so each must have many independent instructions at hand.
  int cost = 0, loads = 0;
  bool reads_chip = false;
  for (const Id id : function_.regions[fold.produce].body) {
    cost += ir::info(function_[id].op).cost;
    if (function_[id].op != Op::load || given_.contains(id)) continue;
    const bool is_on_chip = setting_.on_chip.contains(function_[function_[id].operands[0]].immediate);
    reads_chip = reads_chip || is_on_chip;
    loads += is_on_chip ? 0 : 1;
  }
  const bool is_brief = function_[function_[fold.id].operands[0]].op == Op::constant &&
                        max_length(function_, fold.id).value_or(0) <= 2048 / std::max(cost, 32);
  const char* hint = !fold.is_straight || cost > (reads_chip ? 200 : 100) || loads > 8 ? ""
                     : reads_chip && is_brief                                          ? "UNROLL "
                     : reads_chip && cost <= 32                                        ? "UNROLL_MANY "
                                                                                       : "UNROLL_SOME ";
  block(hint + head, [&] {
    accumulate(fold, total, emit_element(fold, fmt::format("at{}", fold.id)), fmt::format("j{} > 0", fold.id));
  });
}

void Emitter::fold_in_lanes(const Fold& fold, const Names& total) {
  VectorFold{
      .types = fold.types,
      .length = fmt::format("count{}", fold.id),
      .parts = plan::vector_parts,
      .may_reach_back = true,
      .starts_from_elements = false,
      .line = [&](const std::string& text) { line("{}", text); },
      .block = [&](const std::string& head, const std::function<void()>& body) { block(head, body); },
      .element = [&](const std::string& k) { return emit_element(fold, fmt::format("first{} + {}", fold.id, k)); },
      .combine = [&](const Names& into, const Names& later) { accumulate(fold, into, later, ""); }}
      .write(total);
}

void Emitter::emit_fold(Id id, const std::string& length) {
  const auto [produce, combine] = function_[id].regions;
  Fold fold{id,
            produce,
            combine,
            ir::types_of(function_, function_.regions[produce].results),
            analysis::basic_operations(function_, combine),
            is_straight(function_, produce)};
  fold.is_straight = fold.is_straight && is_straight(function_, combine);
  const Names total = declare_total(fold, "s");
  fold.sound = start_loop_tag(id);
  const auto fold_stretch = [&](const Names& part) {
    const auto in_turn = [&] { fold_in_turn(fold, part); };
    if (!setting_.lanes_from || !fold.is_straight || fold.basic.empty()) return in_turn();
    block(
        fmt::format("if ({} >= {})", length,
                    literal(Type::i64, ir::to_word(std::max<std::int64_t>(*setting_.lanes_from, plan::vector_parts)))),
        [&] { fold_in_lanes(fold, part); });
    block("else", in_turn);
  };
  if (constexpr std::int64_t min_stretch = 1024; max_length(function_, id).value_or(min_stretch + 1) <= min_stretch) {
    return block(fmt::format("if ({} > 0 && {})", length, fold.sound), [&] {
      line("const int first{0} = 0, count{0} = (int){1};", id, length);
      fold_stretch(total);
    });
  }
  block(
      fmt::format("for (i64 first{0} = 0, stretch{0} = stretch_of({1}); first{0} < {1} && {2}; first{0} += stretch{0})",
                  id, length, fold.sound),
      [&] {
        line("const int count{0} = stretch_count({1} - first{0}, stretch{0});", id, length);
        const Names part = declare_total(fold, "part");
        fold_stretch(part);
        block(fmt::format("if ({})", fold.sound),
              [&] { accumulate(fold, total, part, fmt::format("first{} > 0", id)); });
      });
}

}  // namespace keel::detail::codegen
