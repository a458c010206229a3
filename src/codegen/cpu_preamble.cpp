#include "codegen/cpu_preamble.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/emit.hpp"
#include "codegen/special_rows.hpp"
#include "codegen/streams.hpp"
#include "codegen/targets.hpp"
#include "plan/permutes.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using Names = std::vector<std::string>;
using plan::Kernel;
using plan::Stage;

/// `pattern` for each number below `count`.
Names numbered(std::string_view pattern, std::size_t count) {
  Names names;
  while (names.size() < count) names.push_back(fmt::format(fmt::runtime(pattern), names.size()));
  return names;
}

/// `Args`, and the function that fills it from the words of a launch.
std::string declare_arguments(const Kernel& kernel) {
  std::string members;
  Names values{"(u64*)words[0]", "words[1]"};
  for (std::size_t k = 0; k < kernel.arguments.size(); ++k) {
    const plan::Argument& argument = kernel.arguments[k];
    const std::string word = fmt::format("words[{}]", values.size());
    members += fmt::format("  {} a{};\n", member_type(argument), k);
    values.push_back(argument.role == plan::Argument::Role::scalar
                         ? from_word(argument.type, word)
                         : fmt::format("({}){}", member_type(argument), word));
  }
  const std::size_t in = values.size();
  const std::size_t out = in + kernel.produce.space.size();
  return fmt::format(
      "struct Args {{\n  u64* records;\n  u64 record_key;\n{}  const i64 *in_extents, *out_extents;\n}};\n\n"
      "DEVICE Args bind_arguments(const u64* words) {{\n"
      "  return {{{}, (const i64*)words + {}, (const i64*)words + {}}};\n}}\n\n"
      "#define COMMON_WORDS {}\n#define CHECKS_FIRST {:d}\n\n",
      members, fmt::join(values, ", "), in, out, out + (kernel.consume ? kernel.consume->space.size() : 0),
      kernel.safety == plan::Safety::checks_first);
}

/// The body of a stage's `fetch`: the arrays that it reads or writes in the order of its elements.
std::string fetches(const Stage& stage) {
  const std::vector<Stream> streams = find_streams(stage, false, 16);
  const Names index(stage.function->parameters().size(), "first");
  const Code code = emit(*stage.function, index, collect(streams, [](const Stream& stream) { return stream.base; }));
  std::string body = code.statements;
  for (std::size_t k = 0; k < streams.size(); ++k) {
    body += fmt::format("prefetch<false>(args->a{}, {} + {}, count);\n", (*stage.function)[streams[k].buffer].immediate,
                        code.results[k], streams[k].least);
  }
  for (const ir::Id output : stage.displaced ? ir::Ids{} : stage.outputs)
    body += fmt::format("prefetch<true>(args->a{}, first, count);\n", output);
  return body;
}

/// A stage as a struct, whose `at` does element `j` from `start` of a row, and gives its failure tag.
struct Hook {
  std::string_view name;
  std::string_view space;
  std::string_view operands{};  // What the skeleton passes: arrays, in which the element has place `slot`.
  Names given{};
  std::string_view mark{};  // The array for what a producer gives before its value.
  std::map<ir::Id, std::string> loaded{};
  Setting setting{};

  [[nodiscard]] std::string write(const Kernel& kernel, const Stage& stage) const {
    const ir::Function& function = *stage.function;
    const std::size_t rank = needs_coordinates(stage) ? stage.space.size() : 1;
    Names index(1 + stage.space.size(), "start.flat + j");
    for (std::size_t k = 0; rank > 1 && k < rank; ++k) {
      index[1 + k] = fmt::format("start.coordinates[{}]{}", k, k + 1 == rank ? " + j" : "");
    }
    const Code code =
        emit(function, joined(index, given), function.results(), first_site(kernel, function), loaded, setting);

    std::string body = code.statements;
    if (!code.raise.empty()) body += fmt::format("if (Reports) {{\n{}}}\n", indented(code.raise, 2));
    if (!mark.empty()) body += fmt::format("{}[slot] = {};\n", mark, code.results[0]);
    if (space == "in" && !operands.empty() && !kernel.value_types.empty()) {
      const auto fields = std::span(code.results).subspan(mark.empty() ? 0 : 1, kernel.value_types.size());
      body += fmt::format("values.set(slot, Value{{{}}});\n", fmt::join(fields, ", "));
    }
    for (std::size_t k = 0; k < stage.outputs.size(); ++k) {
      body += fmt::format("args->a{}[{}] = {};\n", stage.outputs[k], stage.displaced ? code.results.back() : index[0],
                          code.results[stage.yields() + k]);
    }
    return fmt::format(
        "struct {} {{\n  static constexpr int rank = {};\n  static constexpr bool may_fail = {};\n"
        "  DEVICE const i64* extents(const Args* args) {{ return args->{}_extents; }}\n\n"
        "  DEVICE void fetch(const Args* args, i64 first, i64 count) {{\n{}  }}\n\n"
        "  template <bool Reports{}>\n"
        "  DEVICE int at(const Args* args, const Position<rank>& start, i64 j, i64 slot{}) {{\n"
        "{}    return {};\n  }}\n}};\n\n",
        name, rank, !code.failure.empty(), space, indented(fetches(stage), 4),
        kernel.value_types.empty() || operands.empty() ? "" : ", class Values", operands, indented(body, 4),
        code.failure.empty() ? "0" : code.failure);
  }
};

/// `Tile`, which holds those loads by column and row, `Gather`, which fills it, and the producer, which reads it.
/// Its columns are padded, so that the elements of a row fall in different sets of the cache.
std::string tile_hooks(const Kernel& kernel) {
  const ir::Function& function = *kernel.produce.function;
  const std::size_t rank = kernel.produce.space.size();
  const ir::Ids loads = gathered_loads(kernel);
  Names index = joined(Names{"start.flat"}, numbered("start.coordinates[{}]", rank));  // They use no flat index.
  index[rank - 1] += " + j";
  const Code code = emit(function, index, loads);

  Hook produce{"Produce", "in", ", const Tile* tile, i64 row"};
  std::string members;
  std::string stores;
  for (std::size_t k = 0; k < loads.size(); ++k) {
    members +=
        fmt::format("  alignas(64) {} s{}[TILE_SIDE][TILE_SIDE + 16];\n", stored_name(function[loads[k]].type), k);
    stores += fmt::format("tile->s{}[column][j] = {};\n", k, code.results[k]);
    produce.loaded[loads[k]] = fmt::format("tile->s{}[slot][row]", k);
  }
  return fmt::format(
             "struct Tile {{\n{}}};\n\nstruct Gather {{\n  static constexpr int rank = {};\n\n"
             "  DEVICE void at(const Args* args, const Position<rank>& start, i64 j, i64 column, Tile* tile) {{\n{}  "
             "}}\n}};\n\n",
             members, rank, indented(code.statements + stores, 4)) +
         produce.write(kernel, kernel.produce);
}

/// `Interior`, `MidRow` and `RowEnds`, which take what the producer does, and their margins.
std::string interior_hooks(const Kernel& kernel, Hook produce) {
  SpecialRows special;
  const auto write = [&](const char* name, const std::optional<plan::Stage>& stage) {
    if (!stage) return fmt::format("using {} = Produce;\n", name);
    produce.name = name;
    // A stage that may fail keeps its function, by which its sites are numbered.
    return produce.write(kernel, kernel.may_fail() ? *stage : special.without(*stage));
  };
  const std::string text = write("Interior", kernel.interior->stage) + write("MidRow", kernel.interior->mid_row) +
                           write("RowEnds", kernel.interior->row_ends);
  const std::vector<plan::Margins>& margins = kernel.interior->margins;
  return text + special.declaration() +
         fmt::format("constexpr i64 margin_before[] = {{{}}}, margin_after[] = {{{}}};\n#define SPACE_RANK {}\n\n",
                     fmt::join(collect(margins, &plan::Margins::before), ", "),
                     fmt::join(collect(margins, &plan::Margins::after), ", "), margins.size());
}

std::string segment_hooks(const Kernel& kernel, const plan::SegmentedFoldSkeleton& segments) {
  return Hook{"CheckOffset", "in"}.write(kernel, segments.check_offsets) +
         fmt::format("DEVICE i64 offset_at(const Args* args, i64 k) {{ return (i64)args->a{}[k]; }}\n\n",
                     segments.offsets);
}

std::string permute_hooks(const Kernel& kernel, const plan::Permute& permute) {
  std::string fetches;
  for (const ir::Id array : permute.targets) fetches += fmt::format("  prefetch<true>(args->a{}, target, 1);\n", array);
  return declare_target_access(kernel, permute) +
         fmt::format("DEVICE void fetch_target(const Args* args, i64 target) {{\n{}}}\n\n", fetches) +
         declare_float_sums(kernel) + declare_fields("Bin", plan::bin_types(kernel));
}

/// Whether it is one of the functions that C's library rounds as it likes. The prelude has `lgamma`.
bool is_library_call(Op op) { return op >= Op::cbrt && op <= Op::tgamma && op != Op::lgamma; }

}  // namespace

std::string cpu_preamble(const Kernel& kernel, std::int64_t lanes_from) {
  const std::size_t width = kernel.value_types.size();
  const auto* permute = std::get_if<plan::PermuteSkeleton>(&kernel.skeleton);
  std::string text = declare_arguments(kernel) + declare_value(kernel);
  if (width > 0) {
    text += fmt::format("#define FOR_EACH_FIELD(X) {}\n#define COMMUTES {:d}\n\n",
                        fmt::join(numbered("X(field{})", width), " "),
                        analysis::OperatorTraits(kernel.combine.get(), width).commutes);
  }

  Hook produce{"Produce", "in", width > 0 ? ", Values values" : ""};
  if (permute != nullptr) produce = {"Produce", "in", ", i64* targets, Values values", {}, "targets"};
  const auto* filter = std::get_if<plan::FilterSkeleton>(&kernel.skeleton);
  if (filter != nullptr) produce = {"Produce", "in", ", u8* keeps, Values values", {}, "keeps"};
  produce.setting.lanes_from = lanes_from;
  text += is_tiled(kernel) ? tile_hooks(kernel) : produce.write(kernel, kernel.produce);

  if (kernel.consume) {
    const Names values = numbered("values[slot].field{}", width);
    const Hook consume =
        std::holds_alternative<plan::ScanSkeleton>(kernel.skeleton)
            ? Hook{"Consume", "out", ", Values before, Values values",
                   joined(numbered("before[slot].field{}", width), values)}
            : Hook{"Consume", "out", ", const u8* any, Values values", joined(Names{"any[slot]"}, values)};
    text += consume.write(kernel, *kernel.consume);
  }
  if (kernel.interior) text += interior_hooks(kernel, produce);
  if (const auto* fold = std::get_if<plan::SegmentedFoldSkeleton>(&kernel.skeleton))
    text += segment_hooks(kernel, *fold);
  if (permute != nullptr) text += permute_hooks(kernel, permute->parts[0]);
  if (filter != nullptr) text += declare_filter(kernel, *filter);
  return text;
}

std::string declare_math(const Kernel& kernel, const std::function<bool(const std::string&)>& has_vector_form) {
  std::set<std::pair<Op, Type>> calls;
  for (const ir::Function* function : kernel.functions()) {
    for (const ir::Instruction& value : function->values) {
      if (is_library_call(value.op)) calls.emplace(value.op, value.type);
    }
  }
  std::string text;
  for (const auto& [op, type] : calls) {
    const std::string_view suffix = type == Type::f32 ? "f" : "";
    const std::string symbol = fmt::format("{}{}", ir::info(op).name, suffix);
    const bool is_vector = has_vector_form(symbol);
    text += fmt::format("{}({}, {}, {}, {})\n", is_vector ? "VECTOR_MATH" : "MATH", ir::info(op).name,
                        ir::info(op).arity, ir::name_of(type), symbol);
    if (is_vector && op == Op::cos && calls.contains({Op::sin, type})) {
      text += fmt::format("DEFINE_SINCOS({}, {})\n", ir::name_of(type), suffix);
    }
  }
  return text;
}

bool is_tiled(const Kernel& kernel) { return !gathered_loads(kernel).empty(); }

}  // namespace keel::detail::codegen
