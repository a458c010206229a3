// The variables and locals of a tile program, and its scalar code.
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/c_text.hpp"
#include "codegen/declarations.hpp"
#include "codegen/embedded.hpp"
#include "codegen/tiles/tile_source.hpp"
#include "codegen/tiles/writer.hpp"

namespace keel::detail::codegen {

using Home = plan::Local::Home;

TileWriter::TileWriter(const plan::Kernel& kernel, bool is_for_gpu, const tuning::Sizes& sizes)
    : kernel_(kernel),
      skeleton_(std::get<plan::TileSkeleton>(kernel.skeleton)),
      program_(*skeleton_.program),
      plan_(program_.plan),
      is_for_gpu_(is_for_gpu),
      sizes_(sizes),
      scalars_(program_.scalars) {}

void TileWriter::add(const std::string& lines) { text_ += indented(lines, 2 * depth_); }

void TileWriter::block(std::string_view head, const Body& body) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
  body();
  --depth_;
  line("}}");
}

void TileWriter::for_each_lane(const Body& body) { block(program_.lanes > 1 ? "FOR_EACH_LANE" : "", body); }

TileWriter::Names TileWriter::declare_per_lane(std::string_view name, std::span<const Type> types) {
  Names names;
  for (const Type type : types) {
    names.push_back(fmt::format("{}{}", name, names.size()));
    line("{} {}{};", program_.lanes > 1 ? stored_name(type) : ir::name_of(type), names.back(),
         program_.lanes > 1 ? "[TILE_LANES] = {}" : " = 0");
    if (program_.lanes > 1) names.back() += "[lane]";
  }
  return names;
}

void TileWriter::assign(const Names& variables, const Names& values) {
  for (std::size_t k = 0; k < variables.size(); ++k) line("{} = {};", variables[k], values[k]);
}

std::string TileWriter::scalar(Slot slot) const {
  if (std::ranges::count(plan_.constants, slot) > 0)
    return literal(scalars_.at(slot).type, plan_.initial_scalars[slot]);
  if (slot == program_.indices.back()) return fmt::format("(h{} + lane)", slot);
  const bool has_lanes =
      program_.lanes > 1 && scalars_.at(slot).is_per_lane && std::ranges::count(program_.indices, slot) == 0;
  return fmt::format("h{}{}", slot, has_lanes ? "[lane]" : "");
}

std::string TileWriter::size_of(Space space) const {
  if (space.empty()) return "1";
  if (space.size() == 1 && is_endless(space)) return scalar(space[0]);
  return fmt::format("({})", fmt::join(collect(space, [&](Slot extent) { return "(int)" + scalar(extent); }), " * "));
}

TileWriter::Names TileWriter::coordinates_of(const std::string& flat, Space space) const {
  Names coordinates(space.size(), flat);
  std::string rest = "(u32)" + flat;
  for (std::size_t k = space.size(); k-- > 1;) {
    coordinates[k] = fmt::format("({} % (u32){})", rest, scalar(space[k]));
    coordinates[0] = rest = fmt::format("({} / (u32){})", rest, scalar(space[k]));
  }
  return coordinates;
}

std::string TileWriter::element(Slot slot, std::string_view index) const {
  if (!program_.local_of.contains(slot)) return scalar(slot);
  const ir::Id number = program_.local_of.at(slot);
  const plan::Local& local = program_.locals[number];
  if (local.home == Home::registers) return fmt::format("m{}[e]", number);
  if (local.home == Home::input) return fmt::format("LOAD(args->a{} + {})", skeleton_.inputs[local.place], index);
  if (local.home == Home::whole_output) return fmt::format("args->a{}[{}]", skeleton_.outputs[local.place], index);
  if (local.home == Home::output) {
    if (program_.has_rows_last[local.place]) return fmt::format("m{}[(i64)({}) * rows + lane]", number, index);
    return fmt::format("m{}[lane * args->a{} + ({})]", number, skeleton_.sizes[local.place], index);
  }
  if (local.home == Home::scratch && is_for_gpu_ && program_.team == 1)
    return fmt::format("m{}[(i64)({}) * rows]", number, index);
  if (is_for_gpu_) return fmt::format("m{}[(int)({})]", number, index);
  if (is_in_block_) return fmt::format("block{}[lane * TILE_LANES + part]", number);
  return fmt::format("m{}[({}) * TILE_LANES + lane]", number, index);
}

// The teams of a warp start in different banks.
std::int64_t TileWriter::pitch_of(const plan::Local& local) const {
  const std::int64_t capacity = std::max<std::int64_t>(local.capacity, 1);
  return program_.team < 32 && capacity >= 32 ? round_up(capacity - program_.team, 32) + program_.team : capacity;
}

void TileWriter::declare_scalars() {
  for (const plan::Block& block : plan_.blocks) {
    for (const plan::Step& step : block.steps) {
      if (const auto* transfer = std::get_if<plan::Transfer>(&step.action))
        scalars_.try_emplace(transfer->to, plan::TileProgram::Scalar{transfer->type});
    }
  }
  for (const auto& [slot, value] : scalars_) {
    if (std::ranges::count(plan_.constants, slot) > 0) continue;
    const bool has_lanes = scalar(slot).ends_with(']');
    line("{} h{}{};", has_lanes ? stored_name(value.type) : ir::name_of(value.type), slot,
         has_lanes ? "[TILE_LANES]" : " = 0");
  }
  line("{} rest = ({})row;", is_for_gpu_ ? "Index" : "i64", is_for_gpu_ ? "Index" : "i64");
  for (std::size_t k = program_.indices.size(); k-- > 1;) {
    line("h{0} = rest % ({2})args->a{1}, rest /= ({2})args->a{1};", program_.indices[k], skeleton_.extents[k],
         is_for_gpu_ ? "Index" : "i64");
  }
  line("h{} = rest;", program_.indices[0]);

  const ir::Function& given = *kernel_.produce.function;
  block("", [&] {
    const Code code = emit(given, Names(given.parameters().size(), "0"), given.results());
    add_code(code);
    if (given.may_fail()) stop_on_failure(true);
    assign(collect(program_.given, [&](Slot slot) { return scalar(slot); }), code.results);
  });
}

void TileWriter::declare_locals() {
  for (std::size_t k = 0; k < program_.locals.size(); ++k) {
    const plan::Local& local = program_.locals[k];
    const std::string_view type = stored_name(local.type);
    const std::int64_t capacity = std::max<std::int64_t>(local.capacity, 1);
    if (local.home == Home::registers)
      line("{} m{}[{}] = {{0}};", type, k,
           std::bit_ceil(static_cast<std::uint64_t>(ceil_div(capacity, program_.team))));
    if (local.home == Home::chip && program_.team == 1)
      line("{}{} m{}[{}];", is_for_gpu_ ? "" : "alignas(64) ", type, k,
           (capacity + (program_.lanes > 1 && capacity % 64 == 0 ? 5 : 0)) * program_.lanes);
    if (local.home == Home::chip && program_.team > 1) {
      chip_ += fmt::format("  {} m{}[TEAMS][{}] __attribute__((aligned(16)));\n", type, k, pitch_of(local));
      line("SHARED {0}* const m{1} = chip->m{1}[team_id()];", type, k);
    }
    if (local.home == Home::scratch) {
      const std::string start = !is_for_gpu_ ? "0" : program_.team == 1 ? "row" : fmt::format("row * {}", capacity);
      line("GLOBAL {0}* {5} m{1} = (GLOBAL {0}*)(scratch + {2} * {3}) + {4};", type, k, local.place,
           is_for_gpu_ ? "rows" : "TILE_LANES", start, program_.team == 1 ? "__restrict" : "const");
    }
    if (local.home == Home::output) {
      line("GLOBAL {}* const m{} = args->a{} + row{};", type, k, skeleton_.outputs[local.place],
           program_.has_rows_last[local.place] ? "" : fmt::format(" * args->a{}", skeleton_.sizes[local.place]));
    }
  }
}

Code TileWriter::code_of(const plan::Kernel& step, const ir::Function& function, const Names& parameters,
                         std::span<const ir::Id> roots, std::map<ir::Id, std::string> given) {
  Setting setting;
  for (ir::Id id = 0; id < function.values.size(); ++id) {
    if (function[id].op != Op::argument) continue;
    const plan::Argument& argument = step.arguments[function[id].immediate];
    if (argument.role == plan::Argument::Role::scalar) given[id] = scalar(argument.slot);
    if (is_for_gpu_ && program_.team > 1 && program_.local_of.contains(argument.slot) &&
        program_.local(argument.slot).home == Home::chip)
      setting.on_chip.insert(function[id].immediate);
    setting.readers[function[id].immediate] = [this, slot = argument.slot](std::span<const std::string> index) {
      return element(slot, index[0]);
    };
  }
  return emit(function, parameters, roots, first_site(kernel_, function), given, std::move(setting));
}

void TileWriter::add_code(const Code& code) {
  add(code.statements + code.raise);
  if (!code.failure.empty()) line("failed |= {};", code.failure);
}

/// Stores the stage's outputs, and gives what it yields.
TileWriter::Names TileWriter::run_stage(const plan::Kernel& step, const plan::Stage& stage, const Position& position,
                                        const Names& given) {
  const Code code = code_of(step, *stage.function, joined(Names{position.flat}, position.coordinates, given),
                            stage.function->results(), loaded_[&stage]);
  add_code(code);
  for (std::size_t k = 0; k < stage.outputs.size(); ++k) {
    const Slot slot = step.arguments[stage.outputs[k]].slot;
    const bool is_tested = !position.is_live.empty() && program_.local(slot).home != Home::registers;
    line("{}{} = {};", is_tested ? fmt::format("if ({}) ", position.is_live) : "",
         element(slot, stage.displaced ? code.results.back() : position.flat), code.results[stage.yields() + k]);
  }
  return joined(std::span(code.results).first(stage.yields()));
}

TileWriter::Names TileWriter::combine(const plan::Kernel& step, const Names& left, const Names& right) {
  Names totals;
  for (const Type type : step.value_types) {
    totals.push_back(fmt::format("combined{}", totals.size()));
    line("{} {};", ir::name_of(type), totals.back());
  }
  // The operator's variables hide those of the stage, so its operands get other names first.
  Names operands = joined(left, right);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    line("{} operand{} = {};", ir::name_of(step.value_types[k % left.size()]), k, operands[k]);
    operands[k] = fmt::format("operand{}", k);
  }
  block("", [&] {
    const Code code = code_of(step, *step.combine, operands, step.combine->results());
    add_code(code);
    assign(totals, code.results);
  });
  return totals;
}

std::string TileWriter::write() && {
  line("const int lane = 0;");
  line("int failed = 0;");
  if (program_.team > 1) line("SHARED u32* const words = chip->words[team_id()];");
  declare_scalars();
  declare_locals();
  write_block(0);
  for (std::size_t k = 0; const plan::Variable result : plan_.blocks[0].results) {
    const ir::Id output = skeleton_.outputs[k++];
    if (program_.local_of.contains(result.slot)) continue;
    for_each_lane([&] {
      line("{}args->a{}[row + lane] = {};", program_.team > 1 ? "if (team_rank() == 0) " : "", output,
           scalar(result.slot));
    });
  }

  const std::string constants = fmt::format("#define TEAM_SIZE {}\n#define TILE_LANES {}\n#define DIVERGES {:d}\n",
                                            program_.team, program_.lanes, program_.diverges);
  const std::string chip = fmt::format("typedef struct {{\n{}  u32 words[TEAMS][{}];\n}} Chip;\n\n", chip_,
                                       std::max<std::int64_t>(program_.trading_words(), 1));
  return constants + std::string(kernel_file(is_for_gpu_ ? "block/team.h" : "cpu/lanes.h")) + head_ +
         (is_for_gpu_ ? chip : "") +
         fmt::format("DEVICE void run_row(const Args* args, i64 row, i64 rows, GLOBAL u8* scratch{}) {{\n{}}}\n\n",
                     is_for_gpu_ ? ", SHARED Chip* chip" : "", text_);
}

std::string tile_source(const plan::Kernel& kernel, bool is_for_gpu, const tuning::Sizes& sizes) {
  return TileWriter(kernel, is_for_gpu, sizes).write();
}

}  // namespace keel::detail::codegen
