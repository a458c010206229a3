#include "codegen/gpu_preamble.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/emit.hpp"
#include "codegen/gpu_hooks.hpp"
#include "codegen/streams.hpp"
#include "codegen/targets.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

using Names = std::vector<std::string>;
using plan::Kernel;
using plan::Stage;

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
  add("u64", "record_key", Type::u64);
  return fmt::format(
      "typedef struct {{\n{}}} Args;\n\n#define PARAMETERS {}\n"
      "#define BIND_ARGUMENTS() AWAIT_INPUTS(); const Args bound = {{{}}}; const Args* const args = &bound{}\n\n",
      members, fmt::join(parameters, ", "), fmt::join(values, ", "),
      kernel.safety == plan::Safety::checks_first ? "; if (has_failed_earlier(records, record_key)) return" : "");
}

Names fields_of(std::string_view value, std::size_t count) {
  Names fields;
  while (fields.size() < count) fields.push_back(fmt::format("{}.field{}", value, fields.size()));
  return fields;
}

std::string segment_hooks(const Kernel& kernel, const plan::SegmentedFoldSkeleton& segments) {
  const ir::Function& check = *segments.check_offsets.function;
  const Code code = emit(check, Names{"k", "k"}, check.results(), first_site(kernel, check));
  return fmt::format(
      "#define ALLOWS_EMPTY {:d}\n\n"
      "DEVICE i64 given_offset(const Args* args, Index k) {{ return (i64)LOAD(args->a{} + k); }}\n"
      "DEVICE Index offset_at(const Args* args, Index k) {{ return (Index)given_offset(args, k); }}\n\n"
      "DEVICE void check_offset(const Args* args, Index k) {{\n{}}}\n\n",
      segments.allows_empty, segments.offsets, indented(code.statements + code.raise, 2));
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

PassedExtents passed_extents(const Kernel& kernel) {
  return {kernel.interior || needs_coordinates(kernel.produce) ? kernel.produce.space.size() - 1 : 0,
          kernel.consume && needs_coordinates(*kernel.consume) ? kernel.consume->space.size() - 1 : 0};
}

ir::Word reciprocal(std::int64_t extent) {
  // Granlund and Montgomery: for n below 2^31, n / d is n * ceil(2^s / d) >> s, where s = 31 + ceil(log2 d).
  const auto divisor = static_cast<std::uint64_t>(std::clamp<std::int64_t>(extent, 1, std::int64_t{1} << 31));
  const auto shift = static_cast<ir::Word>(31 + std::bit_width(divisor - 1));
  return shift << 32 | ((ir::Word{1} << shift) + divisor - 1) / divisor;
}

plan::Interior interior_of(const Kernel& kernel) {
  return kernel.interior.value_or(
      plan::Interior{kernel.produce, std::vector<plan::Margins>(kernel.produce.space.size())});
}

std::string stencil_hooks(const Kernel& kernel) {
  const plan::Interior interior = interior_of(kernel);
  const std::vector<plan::Margins>& margins = interior.margins;
  const std::size_t rank = margins.size(), width = kernel.value_types.size();
  Names tests;
  for (std::size_t k = 0; k < rank; ++k) {
    const std::string extent = k == 0 ? "first_extent" : fmt::format("args->in_extent{}", k);
    tests.push_back(fmt::format("c{0} >= {1} && c{0} {2}< {3} - {4}", k, margins[k].before,
                                k + 1 == rank ? "+ RUN - 1 " : "", extent, margins[k].after));
  }
  return Hooks{"interior",
               "InteriorInputs",
               "in",
               width > 0 ? ", Value* values" : "",
               {},
               fields_of("values[j]", width),
               Runs::in_interior}
             .write(kernel, interior.stage) +
         fmt::format(
             "DEVICE bool is_interior(const Args* args, Index first, Index first_extent) {{\n{}  return {};\n}}\n\n",
             indented(split_index("first", "in", rank), 2), fmt::join(tests, " && "));
}

std::vector<int> streamed_sizes(const Stage& stage, bool within_row) {
  return collect(find_streams(stage, within_row, within_row ? max_stream_span : 0),
                 [&](const Stream& stream) { return size_of((*stage.function)[stream.buffer].type); });
}

std::string gpu_preamble(const Kernel& kernel, bool transposes, bool in_rows) {
  const std::size_t width = kernel.value_types.size();
  const auto* permute = std::get_if<plan::PermuteSkeleton>(&kernel.skeleton);
  Hooks produce{"produce", "Inputs", "in", width > 0 ? ", Value* values" : "", {}, fields_of("values[j]", width)};
  if (permute != nullptr) produce.parameters.insert(0, ", i64* targets");
  for (std::size_t k = permute != nullptr ? permute->parts.size() : 0; k-- > 0;)
    produce.yields.insert(produce.yields.begin(), fmt::format("targets[{} * RUN + j]", k));
  const auto* filter = std::get_if<plan::FilterSkeleton>(&kernel.skeleton);
  if (filter != nullptr) {
    produce.parameters.insert(0, ", bool* keeps");
    produce.yields.insert(produce.yields.begin(), "keeps[j]");
  }
  produce.runs = in_rows ? Runs::in_rows : Runs::anywhere;
  std::string text = declare_arguments(kernel) + declare_value(kernel);
  if (transposes) text += declare_tile(kernel, produce);
  text += produce.write(kernel, kernel.produce);

  if (kernel.consume) {
    const auto* scan = std::get_if<plan::ScanSkeleton>(&kernel.skeleton);
    const bool scans = scan != nullptr;
    if (scans && scan->restarts) text += fmt::format("#define START_FLAG field{}\n\n", width - 1);
    text += Hooks{"consume", "ConsumeInputs", "out",
                  scans ? ", const Value* before, const Value* values" : ", bool any, const Value* values",
                  joined(scans ? fields_of("before[j]", width) : Names{"any"}, fields_of("values[j]", width))}
                .write(kernel, *kernel.consume);
  }
  if (const auto* segments = std::get_if<plan::SegmentedFoldSkeleton>(&kernel.skeleton))
    text += segment_hooks(kernel, *segments);
  if (permute != nullptr) text += declare_target_access(kernel, permute->parts[0]) + declare_targets(kernel);
  if (filter != nullptr) text += declare_filter(kernel, *filter);
  return text;
}

}  // namespace keel::detail::codegen
