// Nested folds as loops.
//
// A fold goes stretch by stretch and then combines the stretches, which keeps floating sums accurate. Where a group of
// threads has one element between them, each thread folds a share, and kernels/block/share.h lets them trade totals.
#include <algorithm>

#include "analysis/operators.hpp"
#include "codegen/c_text.hpp"
#include "codegen/emitter.hpp"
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

Emitter::Names suffixed(const Emitter::Names& names, std::string_view suffix) {
  return collect(names, [&](const std::string& name) { return fmt::format("{}{}", name, suffix); });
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

void Emitter::add_element(const Fold& fold, const Names& total, const std::string& index, std::string_view has_begun) {
  const ir::Ids& element = emit_region(fold.produce, {&index, 1});
  if (const std::string tag = first_tag(element); !tag.empty()) {
    line("ts{0} = {1} > ts{0} ? {1} : ts{0};", fold.id, tag);
    if (!fold.is_straight) line("if (ts{}) break;", fold.id);
  }
  accumulate(fold, total, names_of(element), has_begun);
}

void Emitter::fold_in_turn(const Fold& fold, const Names& total, std::string_view begin, std::string_view end) {
  const std::string j = fmt::format("j{}", fold.id);
  // An index that is stepped, and not worked out from the counter, lets unrolled loads share one address.
  line("i64 at{0} = first{0} + (i64){1} * share{0}.step;", fold.id, begin);
  const std::string head = fmt::format("for (int {0} = {1}; {0} < {2} && {4}; ++{0}, at{3} += share{3}.step)", j, begin,
                                       end, fold.id, fold.is_straight ? "true" : fold.sound);
  // Few threads run where staging is needed, so each must have many independent instructions at hand.
  int cost = 0;
  int loads = 0;
  for (const Id id : function_.regions[fold.produce].body) {
    cost += ir::info(function_[id].op).cost;
    if (function_[id].op == Op::load && !given_.contains(id)) ++loads;
  }
  const bool is_staged = staging_.contains(fold.id);
  const char* hint = !fold.is_straight || cost > (is_staged ? 200 : 100) || loads > 8 ? ""
                     : is_staged && cost <= 32                                        ? "UNROLL_MANY "
                                                                                      : "UNROLL_SOME ";
  block(hint + head, [&] { add_element(fold, total, fmt::format("at{}", fold.id), j + " > 0"); });
}

void Emitter::fold_by_tiles(const Fold& fold, const Names& total, const Staging& staging) {
  block(fmt::format("for (int tile = 0; tile < count{}; tile += TILE_LENGTH)", fold.id), [&] {
    line("const int end = (int)min_of(tile + TILE_LENGTH, count{});", fold.id);
    line("group_barrier();");
    block("for (int k = tile + thread_id(); k < end; k += THREADS)", [&] {
      define(function_.regions[fold.produce].parameters[0], fmt::format("first{} + k", fold.id));
      for (const Id id : staging.common) emit_value(id);
      for (const Id load : staging.loads) line("staged->v{}[k - tile] = {};", load, names_[load]);
    });
    line("group_barrier();");
    for (const Id load : staging.loads) given_[load] = fmt::format("staged->v{}[j{} - tile]", load, fold.id);
    fold_in_turn(fold, total, "tile", "end");
    line("REJOIN();");
  });
}

void Emitter::fold_in_lanes(const Fold& fold, const Names& total) {
  Names lanes;
  for (const Type type : fold.types) {
    lanes.push_back(fmt::format("lanes{}_{}", fold.id, lanes.size()));
    line("{} {}[LANES];", ir::name_of(type), lanes.back());
  }
  block("for (int lane = 0; lane < LANES; ++lane)", [&] { assign(suffixed(lanes, "[lane]"), total); });
  block(fmt::format("for (i64 done = 0; done < count{}; done += LANES)", fold.id), [&] {
    line("const i64 width = min_of(count{} - done, LANES);", fold.id);
    block("INDEPENDENT for (i64 lane = 0; lane < width; ++lane)",
          [&] { add_element(fold, suffixed(lanes, "[lane]"), fmt::format("first{} + done + lane", fold.id), ""); });
  });
  block("for (int width = LANES / 2; width > 0; width /= 2)", [&] {
    block("INDEPENDENT for (int lane = 0; lane < width; ++lane)",
          [&] { accumulate(fold, suffixed(lanes, "[lane]"), suffixed(lanes, "[width + lane]"), ""); });
  });
  assign(total, suffixed(lanes, "[0]"));
}

/// Afterwards all threads have the same total, and the same failure with its values, so they go on in step.
void Emitter::fold_across_group(const Fold& fold, const Names& total, std::size_t first_check) {
  const Id id = fold.id;
  const auto taken_from = [&](std::string_view thread) {
    Names values;
    for (const Type type : fold.types) {
      values.push_back(
          from_word(type, fmt::format("trade(words, {}, {})", to_word(type, total[values.size()]), thread)));
    }
    return values;
  };
  const bool may_fail = function_[id].may_fail;
  if (may_fail) line("int culprit = thread_id();");
  block(fmt::format("for (int gap = 1; gap < share{}.holders; gap *= 2)", id), [&] {
    const Names later = declare_total(fold, "later");
    assign(later, taken_from("thread_id() + gap"));
    const std::string takes = fmt::format("takes_from(share{}, gap)", id);
    if (may_fail) line("take_failure(words, gap, {}, &ts{}, &culprit);", takes, id);
    block(fmt::format("if ({} && {})", takes, fold.sound), [&] { accumulate(fold, total, later, ""); });
    line("REJOIN();");
  });
  assign(total, taken_from("0"));
  if (!may_fail) return;
  line("spread_failure(words, &ts{}, &culprit);", id);
  block(fmt::format("if (ts{})", id), [&] {
    for (const Id check : std::span(checks_).subspan(first_check)) {
      for (std::size_t k = 1; k < function_[check].operands.size(); ++k) {
        if (is_parked(function_[check].operands[k])) line("p{0}_{1} = trade(words, p{0}_{1}, culprit);", check, k);
      }
    }
  });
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
  const std::size_t first_check = checks_.size();

  // Folds inside this one are each thread's own.
  const Teamwork teamwork = std::exchange(setting_.teamwork, Teamwork::none);
  const bool is_shared = teamwork == Teamwork::sharing;
  const auto staging = staging_.find(id);
  block("", [&] {
    line("const Share share{} = {}({}{});", id, is_shared ? "thread_share" : "whole_share", length,
         is_shared ? fmt::format(", {}", !fold.basic.empty()) : "");
    // A thread that has failed must still help with staging.
    const std::string goes_on = staging != staging_.end() ? "true" : fold.sound;
    block(
        fmt::format("for (i64 first{0} = share{0}.begin; first{0} < share{0}.end && {1}; first{0} += share{0}.stretch)",
                    id, goes_on),
        [&] {
          line("const int count{0} = stretch_count(share{0}, first{0});", id);
          const Names part = declare_total(fold, "part");
          const auto in_turn = [&] { fold_in_turn(fold, part, "0", fmt::format("count{}", id)); };
          if (staging != staging_.end()) {
            fold_by_tiles(fold, part, staging->second);
          } else if (setting_.lanes_from && fold.is_straight && !fold.basic.empty()) {
            block(fmt::format("if ({} >= {})", length, literal(Type::i64, ir::to_word(*setting_.lanes_from))),
                  [&] { fold_in_lanes(fold, part); });
            block("else", in_turn);
          } else {
            in_turn();
          }
          block(fmt::format("if ({})", fold.sound),
                [&] { accumulate(fold, total, part, fmt::format("first{0} > share{0}.begin", id)); });
        });
    if (is_shared) fold_across_group(fold, total, first_check);
  });
  setting_.teamwork = teamwork;
}

}  // namespace keel::detail::codegen
