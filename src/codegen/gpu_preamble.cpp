#include "codegen/gpu_preamble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codegen/declarations.hpp"
#include "codegen/emit.hpp"
#include "codegen/staging.hpp"
#include "codegen/streams.hpp"
#include "codegen/targets.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using Names = std::vector<std::string>;
using plan::Kernel;
using plan::Stage;

/// The widest stencil row that is loaded as one run and its fringe.
constexpr std::int64_t max_stream_span = 8;

/// Code up to this cost only notes that an element of a run has failed, which takes no branch. A second copy of it then
/// finds which.
constexpr int max_repeated_cost = 32;

/// `Args`, and the two macros with which an entry point declares and binds its parameters.
std::string declare_arguments(const Kernel& kernel) {
  std::string members;
  Names parameters;
  Names values;
  const auto add = [&](const std::string& type, const std::string& name, std::optional<Type> scalar) {
    members += fmt::format("  {} {};\n", type, name);
    parameters.push_back(fmt::format("{} {}", scalar ? "u64" : type, name));
    values.push_back(scalar ? from_word(*scalar, name) : name);
  };
  for (const plan::Argument& argument : kernel.arguments) {
    const bool is_scalar = argument.role == plan::Argument::Role::scalar;
    add(member_type(argument), fmt::format("a{}", values.size()),
        is_scalar ? std::optional(argument.type) : std::nullopt);
  }
  const PassedExtents passed = passed_extents(kernel);
  for (const auto& [space, count] : {std::pair{"in", passed.produce}, std::pair{"out", passed.consume}}) {
    for (std::size_t k = 1; k <= count; ++k) {
      add("Index", fmt::format("{}_extent{}", space, k), std::nullopt);
      parameters.back() = fmt::format("u64 {}_extent{}", space, k);
      values.back().insert(0, "(Index)");
      add("u64", fmt::format("{}_reciprocal{}", space, k), Type::u64);
    }
  }
  add("GLOBAL u64*", "records", std::nullopt);
  add("u64", "ticket", Type::u64);
  return fmt::format(
      "typedef struct {{\n{}}} Args;\n\n#define PARAMETERS {}\n"
      "#define BIND_ARGUMENTS() const Args bound = {{{}}}; const Args* const args = &bound{}\n\n",
      members, fmt::join(parameters, ", "), fmt::join(values, ", "),
      kernel.safety == plan::Safety::checks_first ? "; if (has_failed_earlier(records, ticket)) return" : "");
}

Names fields_of(std::string_view value, std::size_t count) {
  Names fields;
  while (fields.size() < count) fields.push_back(fmt::format("{}.f{}", value, fields.size()));
  return fields;
}

std::string for_each_element(const std::string& statements) {
  return fmt::format("UNROLL for (int j = 0; j < RUN; ++j) {{\n  if (j >= count) continue;\n{}}}\n",
                     indented(statements, 2));
}

/// The hooks of one stage, for runs of up to RUN elements: `fetch_NAME` does the wide loads, and `NAME` the rest.
struct Hooks {
  std::string name;
  std::string inputs;  // The name of the struct between the two.
  std::string_view space;
  std::string parameters{};  // After the common ones.
  Names given{};
  Names yields{};
  bool within_row = false;
  Teamwork teamwork = Teamwork::none;
  std::string stores_if{};
  std::map<ir::Id, std::string> gathered{};  // Loads that are at hand.

  [[nodiscard]] std::string write(const Kernel& kernel, const Stage& stage) const {
    const ir::Function& function = *stage.function;
    const std::vector<Stream> streams = find_streams(stage, within_row, within_row ? max_stream_span : 0);
    const bool splits = needs_coordinates(stage);
    const std::string start = splits && within_row ? split_index("first", space, stage.space.size()) : "";

    std::string members;
    std::string loads;
    std::map<ir::Id, std::string> loaded = gathered;
    const Code bases = emit(function, index_of(stage, splits, ""), collect(streams, &Stream::base));
    for (std::size_t k = 0; k < streams.size(); ++k) {
      const Stream& stream = streams[k];
      const std::string_view type = stored_name(function[stream.buffer].type);
      const std::string from = fmt::format("args->a{} + {}", function[stream.buffer].immediate, bases.results[k]);
      const std::int64_t middle = std::clamp<std::int64_t>(0, stream.least, stream.most);
      members += fmt::format("  {} s{}[RUN + {}];\n", type, k, stream.most - stream.least);
      loads +=
          fmt::format("LOAD_RUN({}, in->s{} + {}, {} + {}, count);\n", type, k, middle - stream.least, from, middle);
      for (std::int64_t shift = stream.least; shift <= stream.most; ++shift) {
        const std::string_view past = shift > middle ? "RUN - 1 + " : "";
        if (shift != middle)
          loads += fmt::format("in->s{0}[{1}{2}] = LOAD({3} + {1}{4});\n", k, past, shift - stream.least, from, shift);
      }
      for (const auto& [load, shift] : stream.shifts)
        loaded[load] = fmt::format("in->s{}[j + {}]", k, shift - stream.least);
    }

    const Code code = emit(function, joined(index_of(stage, splits, " + j"), given), function.results(),
                           first_site(kernel, function), loaded, {teamwork});
    std::string element =
        (splits && !within_row ? split_index("first + j", space, stage.space.size()) : "") + code.statements;
    std::string runs;
    std::string report;
    if (!code.raise.empty() && teamwork == Teamwork::none && ir::cost_of(function) <= max_repeated_cost) {
      runs = "int failed = 0;\n";
      report = fmt::format("if (failed) {{\n{}}}\n", indented(for_each_element(element + code.raise), 2));
      element += fmt::format("failed |= {};\n", code.failure);
    } else {
      element += code.raise;
    }
    std::string stores;
    for (std::size_t k = 0; k < yields.size(); ++k) element += fmt::format("{} = {};\n", yields[k], code.results[k]);
    for (std::size_t k = 0; k < stage.outputs.size(); ++k) {
      const ir::Id output = stage.outputs[k];
      const std::string& value = code.results[stage.yields() + k];
      if (stage.displaced) {
        element += fmt::format("args->a{}[{}] = {};\n", output, code.results.back(), value);
        continue;
      }
      // Without first values, NVRTC keeps computing what an earlier call in a loop did not store.
      const std::string_view type = stored_name(kernel.arguments[output].type);
      runs += fmt::format("{} out{}[RUN]{};\n", type, k, stores_if.empty() ? "" : " = {0}");
      element += fmt::format("out{}[j] = {};\n", k, value);
      stores += fmt::format("{}STORE_RUN({}, args->a{} + first, out{}, count);\n",
                            stores_if.empty() ? "" : fmt::format("if ({}) ", stores_if), type, output, k);
    }
    return fmt::format(
        "typedef struct {{\n{members}}} {inputs};\n\n"
        "DEVICE void fetch_{name}(const Args* args, Index first, int count, {inputs}* in) {{\n{fetch}}}\n\n"
        "DEVICE void {name}(const Args* args, Index first, int count, const {inputs}* in{parameters}) {{\n{body}}}\n\n",
        fmt::arg("members", members.empty() ? "  int nothing;\n" : members), fmt::arg("inputs", inputs),
        fmt::arg("name", name), fmt::arg("fetch", indented(start + bases.statements + loads, 2)),
        fmt::arg("parameters", parameters),
        fmt::arg("body", indented(start + runs + for_each_element(element) + report + stores, 2)));
  }

  /// The flat index and the coordinates, `further` into the run.
  [[nodiscard]] Names index_of(const Stage& stage, bool splits, std::string_view further) const {
    Names index(1 + stage.space.size(), fmt::format("first{}", further));
    for (std::size_t k = 0; splits && k < stage.space.size(); ++k) {
      index[1 + k] = fmt::format("c{}{}", k, within_row && k + 1 == stage.space.size() ? further : "");
    }
    return index;
  }
};

std::string stencil_hooks(const Kernel& kernel, const plan::StencilSkeleton& stencil) {
  const std::size_t rank = stencil.before.size();
  Names tests;
  for (std::size_t k = 0; k < rank; ++k) {
    const std::string extent = k == 0 ? "first_extent" : fmt::format("args->in_extent{}", k);
    const auto reach = [](std::int64_t distance) {
      return literal(distance < (1 << 20) ? Type::i32 : Type::i64, ir::to_word(distance));
    };
    tests.push_back(fmt::format("c{0} >= {1} && c{0} {2}< {3} - {4}", k, reach(stencil.before[k]),
                                k + 1 == rank ? "+ RUN - 1 " : "", extent, reach(stencil.after[k])));
  }
  return Hooks{.name = "interior", .inputs = "InteriorInputs", .space = "in", .within_row = true}.write(
             kernel, stencil.interior) +
         fmt::format(
             "DEVICE bool is_interior(const Args* args, Index first, Index first_extent) {{\n{}  return {};\n}}\n\n",
             indented(split_index("first", "in", rank), 2), fmt::join(tests, " && "));
}

std::string segment_hooks(const Kernel& kernel, const plan::SegmentedFoldSkeleton& segments) {
  const ir::Function& check = *segments.check_offsets.function;
  const Code code = emit(check, Names{"k", "k"}, check.results(), first_site(kernel, check));
  return fmt::format(
      "DEVICE Index offset_at(const Args* args, Index k) {{ return (Index)LOAD(args->a{} + k); }}\n\n"
      "DEVICE void check_offset(const Args* args, Index k) {{\n{}}}\n\n",
      segments.offsets, indented(code.statements + code.raise, 2));
}

/// `Tile`, which holds the loads that go across rows by column and row, and `gather`, which fills a place of it.
std::string declare_tile(const Kernel& kernel, Hooks& produce) {
  const ir::Function& function = *kernel.produce.function;
  const std::size_t rank = kernel.produce.space.size();
  const ir::Ids loads = gathered_loads(kernel);
  Names index = produce.index_of(kernel.produce, true, "");
  index[rank - 1] += " + down";
  index[rank] += " + across";
  const Code code = emit(function, index, loads);
  std::string members;
  std::string stores;
  for (std::size_t k = 0; k < loads.size(); ++k) {
    members += fmt::format("  {} s{}[SIDE][SIDE + 1];\n", stored_name(function[loads[k]].type), k);
    stores += fmt::format("tile->s{}[column][row] = {};\n", k, code.results[k]);
    produce.gathered[loads[k]] = fmt::format("tile->s{}[column + j][row]", k);
  }
  produce.parameters = ", SHARED const Tile* tile, int row, int column";
  return fmt::format(
      "typedef struct {{\n{}}} Tile;\n\n"
      "DEVICE void gather(const Args* args, Index first, int down, int across, SHARED Tile* tile, int row, int column) "
      "{{\n{}}}\n\n",
      members, indented(split_index("first", "in", rank) + code.statements + stores, 2));
}

}  // namespace

std::string split_index(std::string_view flat, std::string_view space, std::size_t rank) {
  std::string text = fmt::format("Index c0 = {};\n", flat);
  for (std::size_t k = rank; k-- > 1;) {
    text += fmt::format("const Index c{0} = split_off(&c0, args->{1}_extent{0}, args->{1}_reciprocal{0});\n", k, space);
  }
  return text;
}

PassedExtents passed_extents(const Kernel& kernel) {
  const bool is_stencil = std::holds_alternative<plan::StencilSkeleton>(kernel.skeleton);
  return {is_stencil || needs_coordinates(kernel.produce) ? kernel.produce.space.size() - 1 : 0,
          kernel.consume && needs_coordinates(*kernel.consume) ? kernel.consume->space.size() - 1 : 0};
}

ir::Word reciprocal(std::int64_t extent) {
  // Granlund and Montgomery: for n below 2^31, n / d is n * ceil(2^s / d) >> s, where s = 31 + ceil(log2 d).
  const auto divisor = static_cast<std::uint64_t>(std::clamp<std::int64_t>(extent, 1, std::int64_t{1} << 31));
  const auto shift = static_cast<ir::Word>(31 + std::bit_width(divisor - 1));
  return shift << 32 | ((ir::Word{1} << shift) + divisor - 1) / divisor;
}

std::vector<int> streamed_sizes(const Stage& stage, const Kernel& kernel, bool with_outputs) {
  const bool within_row = &stage != &kernel.produce && std::holds_alternative<plan::StencilSkeleton>(kernel.skeleton);
  std::vector<int> sizes =
      collect(find_streams(stage, within_row, within_row ? max_stream_span : 0),
              [&](const Stream& stream) { return size_of((*stage.function)[stream.buffer].type); });
  if (with_outputs)
    extend(sizes, collect(stage.outputs, [&](ir::Id output) { return size_of(kernel.arguments[output].type); }));
  return sizes;
}

std::string gpu_preamble(const Kernel& kernel, Teamwork teamwork) {
  const std::size_t width = kernel.value_types.size();
  const auto* permute = std::get_if<plan::PermuteSkeleton>(&kernel.skeleton);
  Hooks produce{"produce", "Inputs", "in", width > 0 ? ", Value* values" : "", {}, fields_of("values[j]", width)};
  const auto* siblings = std::get_if<plan::SiblingSkeleton>(&kernel.skeleton);
  if (permute != nullptr || siblings != nullptr) produce.parameters.insert(0, ", i64* targets");
  if (permute != nullptr) produce.yields.insert(produce.yields.begin(), "targets[j]");
  for (std::size_t k = siblings != nullptr ? siblings->parts.size() : 0; k-- > 0;)
    produce.yields.insert(produce.yields.begin(), fmt::format("targets[{} * RUN + j]", k));
  const auto* filter = std::get_if<plan::FilterSkeleton>(&kernel.skeleton);
  if (filter != nullptr) {
    produce.parameters.insert(0, ", bool* keeps");
    produce.yields.insert(produce.yields.begin(), "keeps[j]");
  }
  produce.teamwork = teamwork;
  produce.stores_if =
      teamwork == Teamwork::sharing || teamwork == Teamwork::staging ? "stores" : store_condition(kernel);
  std::string text = declare_arguments(kernel) + declare_value(kernel);
  if (teamwork == Teamwork::sharing) produce.parameters = ", bool stores, SHARED u64* words";
  if (teamwork == Teamwork::transposing) text += declare_tile(kernel, produce);
  if (teamwork == Teamwork::staging) {
    produce.parameters = ", bool stores, SHARED Staged* staged";
    text += declare_staged(*kernel.produce.function, 0);
  }
  text += produce.write(kernel, kernel.produce);

  if (kernel.consume) {
    const auto* scan = std::get_if<plan::ScanSkeleton>(&kernel.skeleton);
    const bool scans = scan != nullptr;
    if (scans && scan->restarts) text += fmt::format("#define restarts(value) ((value).f{} != 0)\n\n", width - 1);
    text += Hooks{"consume", "ConsumeInputs", "out",
                  scans ? ", const Value* before, const Value* values" : ", bool any, const Value* values",
                  joined(scans ? fields_of("before[j]", width) : Names{"any"}, fields_of("values[j]", width))}
                .write(kernel, *kernel.consume);
  }
  if (const auto* stencil = std::get_if<plan::StencilSkeleton>(&kernel.skeleton))
    text += stencil_hooks(kernel, *stencil);
  if (const auto* segments = std::get_if<plan::SegmentedFoldSkeleton>(&kernel.skeleton))
    text += segment_hooks(kernel, *segments);
  if (permute != nullptr) text += declare_target_access(kernel, *permute);
  if (permute != nullptr || siblings != nullptr) text += declare_targets(kernel);
  if (const auto* rows = std::get_if<plan::RowSkeleton>(&kernel.skeleton)) text += declare_rows(kernel, *rows);
  if (filter != nullptr) text += declare_filter(kernel, *filter);
  return text;
}

}  // namespace keel::detail::codegen
