#include "codegen/gpu_hooks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/streams.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

/// Such code only notes that an element of a run has failed, which takes no branch. A second copy of it then finds
/// which. A GPU has no instruction that divides integers, so that is long code unless the divisor is known.
bool is_brief(const ir::Function& function) {
  const auto divides = [&](const ir::Instruction& value) {
    constexpr std::array ops{Op::divide, Op::remainder, Op::floor_div, Op::floor_mod, Op::wrap_index, Op::mirror_index};
    return std::ranges::count(ops, value.op) > 0 && is_integer(value.type) &&
           function[value.operands[1]].op != Op::constant;
  };
  return ir::cost_of(function) <= 32 && std::ranges::none_of(function.values, divides);
}

std::string for_each_element(const std::string& statements) {
  return fmt::format("UNROLL for (int j = 0; j < RUN; ++j) {{\n  if (j >= count) continue;\n{}}}\n",
                     indented(statements, 2));
}

/// What `fetch` does, and the loads that are then at hand.
struct Fetch {
  /// `offset` is that of `offset_in_run`.
  void add(const ir::Function& function, const Stream& stream, const std::string& base,
           std::optional<std::int64_t> offset) {
    const std::size_t k = count++;
    const std::string_view type = stored_name(function[stream.buffer].type);
    const std::string from = fmt::format("args->a{} + {}", function[stream.buffer].immediate, base);
    const std::int64_t middle = std::clamp<std::int64_t>(0, stream.least, stream.most);
    const auto load_run = [&](const std::string& shift) {
      std::string place = fmt::format("{} + {}", from, shift);
      if (offset)
        place =
            fmt::format("ALIGNED_IF(ALIGNED_ROWS && ({} + {}) % RUN == 0, const {}, {})", *offset, shift, type, place);
      return fmt::format("LOAD_RUN({}, in->s{} + {} + {}, {}, count);\n", type, k, shift, -stream.least, place);
    };
    members += fmt::format("  {} s{}[RUN + {}];\n", type, k, stream.most - stream.least);
    loads += load_run(std::to_string(middle));

    // Only whole runs have a fringe. On each side it takes as many wide loads as fit, and then single ones.
    for (const auto& [length, sign, past] :
         {std::tuple{middle - stream.least, '-', ""}, {stream.most - middle, '+', "RUN - 1 + "}}) {
      const std::string shift = fmt::format("{} {} k", middle, sign);
      if (length == 0) continue;
      loads += fmt::format(
          "UNROLL for (int k = 1; k <= {0}; ++k) {{\n"
          "  if (k % RUN == 0) {1}"
          "  if (k > {0} / RUN * RUN) in->s{2}[{3}{4} + {5}] = LOAD({6} + {3}{4});\n"
          "}}\n",
          length, load_run(shift), k, past, shift, -stream.least, from);
    }
    for (const auto& [load, shift] : stream.shifts)
      loaded[load] = fmt::format("in->s{}[j + {}]", k, shift - stream.least);
  }

  /// Where the compiler knows that a run is aligned, the second load and the choice between the two vanish.
  void add(const ir::Function& function, const SharedLoad& shared, const std::string& position) {
    const std::size_t k = count++;
    const ir::Instruction& buffer = function[function[shared.load].operands[0]];
    const int sharers = 1 << shared.shift;
    members += fmt::format("  {0} s{1}[2];\n  int before{1};\n", stored_name(buffer.type), k);
    loads += fmt::format(
        "in->before{0} = (int){2} & {4};\n"
        "in->s{0}[0] = count > 0 ? LOAD(args->a{1} + ({2} >> {3})) : 0;\n"
        "in->s{0}[1] = in->before{0} + count - 1 > {4} ? LOAD(args->a{1} + ({2} >> {3}) + 1) : 0;\n",
        k, buffer.immediate, position, shared.shift, sharers - 1);
    loaded[shared.load] = fmt::format("(in->before{0} + j < {1} ? in->s{0}[0] : in->s{0}[1])", k, sharers);
  }

  std::map<ir::Id, std::string> loaded;
  std::string members{};
  std::string loads{};
  std::size_t count = 0;
};

}  // namespace

std::string Hooks::write(const plan::Kernel& kernel, const plan::Stage& stage) const {
  const ir::Function& function = *stage.function;
  const bool within_row = runs != Runs::anywhere, is_interior = runs == Runs::in_interior;
  const std::vector<Stream> streams = find_streams(stage, within_row, is_interior ? max_stream_span : 0);
  const bool splits = needs_coordinates(stage);
  // The place of a stream may itself be loaded, and an empty run may lie beyond the space.
  const std::string in_space = runs == Runs::in_rows ? "if (count <= 0) first = 0;\n" : "";
  const std::string start = splits && within_row ? split_index("first", space, stage.space.size()) : "";

  const std::vector<SharedLoad> shared = find_shared_loads(stage, within_row);
  const Code bases = emit(function, index_of(stage, splits, ""),
                          joined(collect(streams, &Stream::base), collect(shared, &SharedLoad::position)));
  Fetch fetch{gathered};
  auto base = bases.results.begin();
  const std::optional accesses = is_interior ? std::optional(analysis::Accesses(function)) : std::nullopt;
  for (const Stream& stream : streams)
    fetch.add(function, stream, *base++, accesses ? offset_in_run(kernel, stage, *accesses, stream) : std::nullopt);
  for (const SharedLoad& load : shared) fetch.add(function, load, *base++);

  const Code code = emit(function, joined(index_of(stage, splits, " + j"), given), function.results(),
                         first_site(kernel, function), fetch.loaded);
  std::string element =
      (splits && !within_row ? split_index("first + j", space, stage.space.size()) : "") + code.statements;
  std::string locals;
  std::string report;
  if (!code.raise.empty() && gathered.empty() && is_brief(function)) {
    locals = "int failed = 0;\n";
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
    const std::string_view type = stored_name(kernel.arguments[output].type);
    locals += fmt::format("{} out{}[RUN];\n", type, k);
    element += fmt::format("out{}[j] = {};\n", k, value);
    std::string place = fmt::format("args->a{} + first", output);
    if (is_interior) place = fmt::format("ALIGNED_IF(ALIGNED_ROWS, {}, {})", type, place);
    stores += fmt::format("STORE_RUN({}, {}, out{}, count);\n", type, place, k);
  }
  return fmt::format(
      "typedef struct {{\n{members}}} {inputs};\n\n"
      "DEVICE void fetch_{name}(const Args* args, Index first, int count, {inputs}* in) {{\n{fetch}}}\n\n"
      "DEVICE void {name}(const Args* args, Index first, int count, const {inputs}* in{parameters}) {{\n{body}}}\n\n",
      fmt::arg("members", fetch.count == 0 ? "  int nothing;\n" : fetch.members), fmt::arg("inputs", inputs),
      fmt::arg("name", name), fmt::arg("fetch", indented(in_space + start + bases.statements + fetch.loads, 2)),
      fmt::arg("parameters", parameters),
      fmt::arg("body", indented(start + locals + for_each_element(element) + report + stores, 2)));
}

Hooks::Names Hooks::index_of(const plan::Stage& stage, bool splits, std::string_view further) const {
  Names index(1 + stage.space.size(), fmt::format("first{}", further));
  for (std::size_t k = 0; splits && k < stage.space.size(); ++k) {
    index[1 + k] = fmt::format("c{}{}", k, runs != Runs::anywhere && k + 1 == stage.space.size() ? further : "");
  }
  return index;
}

std::string split_index(std::string_view flat, std::string_view space, std::size_t rank) {
  std::string text = fmt::format("Index c0 = {};\n", flat);
  for (std::size_t k = rank; k-- > 1;) {
    text += fmt::format("const Index c{0} = split_off(&c0, args->{1}_extent{0}, args->{1}_reciprocal{0});\n", k, space);
  }
  return text;
}

}  // namespace keel::detail::codegen
