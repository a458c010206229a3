#include "plan/tiles/teams.hpp"

#include <algorithm>
#include <bit>

#include "analysis/accesses.hpp"
#include "plan/tiles/extract.hpp"
#include "plan/tiles/locals.hpp"

namespace keel::detail::plan {
namespace {

using Home = Local::Home;
using ir::Id;

/// The most elements that one thread folds or scans in turn, which bounds the rounding error of a sum.
constexpr std::int64_t max_chain = 8192;

/// The largest local of a GPU thread that is a team by itself. What its registers do not hold stays in the cache.
constexpr std::int64_t max_private_elements = 256;

std::int64_t power_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(n, 1))));
}

template <class Skeleton>
bool is(const Kernel& step) {
  return std::holds_alternative<Skeleton>(step.skeleton);
}

/// What the steps of a program ask of a team.
struct Demands {
  explicit Demands(const TileProgram& program) { add(program, 0, 0); }

  void add(const TileProgram& program, Id block, int depth) {
    for (const Step& step : program.plan.blocks[block].steps) {
      if (const auto* launch = std::get_if<Launch>(&step.action))
        add(program, program.plan.kernels[launch->kernel], depth);
      const auto* control = std::get_if<Control>(&step.action);
      for (const Id inner : control != nullptr ? control->blocks : std::array{ir::none, ir::none}) {
        if (inner != ir::none) add(program, inner, depth + (control->op != Op::branch ? 1 : 0));
      }
    }
  }

  void add(const TileProgram& program, const Kernel& step, int depth) {
    const std::int64_t size = program.size_of(step.produce.space).most,
                       shared = program.size_of(shared_space(step)).most;
    if (depth > loop_depth) loop_depth = depth, width = 1;
    if (depth == loop_depth) width = std::max(width, shared);
    work = std::max(work, size);
    if (!step.origins.empty() && !step.produce.space.empty()) ++passes;
    if (is<LibraryCall>(step)) sorted = std::max(sorted, size);
    if (is<ScanSkeleton>(step)) ++scans, scanned_bytes = std::max(scanned_bytes, 4 * std::ssize(step.value_types));
    if (step.consume && is_of_whole_space(step)) whole_line = std::max(whole_line, size);
    if (step.consume && is_of_whole_space(step) && !program.folds_in_any_order(step, vector_parts))
      ordered_line = std::max(ordered_line, size);
    if (step.consume && !is_of_whole_space(step))
      own_line = std::max(own_line, size / std::max<std::int64_t>(shared, 1));
    collides = collides || (is<PermuteSkeleton>(step) && step.permutes()[0]->collides && size > 1);
    shuffles = shuffles || (depth > 0 && loads_out_of_order(step));
    follows_rows = follows_rows || loads_along_rows(program, step);
  }

  /// Whether the distance between the places that neighbouring elements load from varies.
  static bool loads_out_of_order(const Kernel& step) {
    const ir::Function& function = *step.produce.function;
    const analysis::Accesses accesses(function);
    return std::ranges::any_of(function.values, [&](const ir::Instruction& load) {
      return load.op == Op::load &&
             !accesses.stride(load.operands[1], std::span(function.parameters()).first(1 + step.produce.space.size()));
    });
  }

  /// Whether neighbouring rows read neighbouring elements of an input.
  static bool loads_along_rows(const TileProgram& program, const Kernel& step) {
    const ir::Function& function = *step.produce.function;
    const auto slot_of = [&](const ir::Instruction& load) {
      return step.arguments[function[load.operands[0]].immediate].slot;
    };
    const analysis::Accesses accesses(function);
    return std::ranges::any_of(function.values, [&](const ir::Instruction& load) {
      return load.op == Op::load && program.local_of.contains(slot_of(load)) &&
             std::ranges::any_of(accesses.form(load.operands[1]).terms(), [&](const auto& term) {
               return term.first.size() == 1 && term.second == 1 && function[term.first[0]].op == Op::load &&
                      slot_of(function[term.first[0]]) == program.indices.back();
             });
    });
  }

  int loop_depth = 0, passes = 0, scans = 0;
  std::int64_t width = 1;  // The most elements that a step in the innermost loops shares out.
  std::int64_t work = 1;   // The largest space of any step.
  std::int64_t sorted = 0, scanned_bytes = 0;
  std::int64_t whole_line = 0, own_line = 0;  // The longest that is folded or scanned by the team, and by a thread.
  std::int64_t ordered_line = 0;              // The longest of the first kind that a core must take in order.
  bool collides = false, follows_rows = false, shuffles = false;
};

int gpu_team(const Demands& demands, const Rows& rows, const tuning::Target::Teams& teams, const tuning::Sizes& sizes) {
  constexpr std::int64_t max_sorted_alone = 32, sector = 8;
  const bool loops = demands.loop_depth > 0;
  const std::int64_t each = loops ? 24 : demands.scanned_bytes > 8 ? 12 : demands.scans > 1 ? 8 : 16;
  std::int64_t team = std::max(power_above(ceil_div(demands.width, each)), power_above(demands.sorted) / max_items);
  if (loops) team = std::max(team, power_above(ceil_div(std::min(demands.width, max_pinned_extent), 4)));
  // The threads of a warp should read few lines of the cache at once.
  if (!demands.follows_rows) team = std::max(team, std::min(sector, power_above(demands.width) / 4));
  if (demands.follows_rows && std::max(demands.width, demands.sorted) <= max_sorted_alone) team = 1;
  // A larger team fills the device, but waits for its threads in each round of a loop.
  while (team < demands.width && !rows.are_at_least(teams.threads /
                                                    (!loops                     ? 1
                                                     : demands.width > 4 * team ? 4
                                                                                : 8) /
                                                    team))
    team *= 2;
  const auto most = static_cast<std::int64_t>(std::bit_floor(static_cast<unsigned>(teams.max_size)));
  team = sizes.get("tile.group_size", std::min(team, most), tuning::powers_of_two(1, most));
  if (demands.collides) team = 1;
  return static_cast<int>(team > teams.warp ? std::max(team, std::min<std::int64_t>(32, most)) : team);
}

/// A core runs rows side by side in its vectors, unless it can vectorise each row.
int cpu_lanes(const TileProgram& program, const Demands& demands, const Rows& rows, const tuning::Target::Teams& teams,
              const tuning::Sizes& sizes) {
  const bool only_folds_row = demands.whole_line == demands.work && demands.ordered_line == 0;
  const bool pays = demands.sorted > 0 || demands.follows_rows || (demands.shuffles && demands.width <= 4096) ||
                    demands.width <= (demands.scans > 1                           ? 1024
                                      : demands.loop_depth > 0 && !only_folds_row ? 256
                                      : demands.passes > 2                        ? 63
                                                                                  : 24);
  auto lanes =
      static_cast<int>(sizes.get("tile.group_size", pays ? teams.lanes : 1, tuning::powers_of_two(1, 4 * teams.lanes)));
  while (lanes > 1 && (program.diverges || !rows.last_extent_is_at_least(lanes))) lanes /= 2;
  return lanes;
}

std::optional<std::string_view> why_better_batched(const TileProgram& program, const Demands& demands, const Rows& rows,
                                                   const tuning::Target::Teams& teams) {
  constexpr std::int64_t max_product = 1 << 17, max_serial_on_gpu = 64, max_serial_on_core = 1 << 15;
  const bool is_gpu = teams.max_size > 1;
  if (demands.passes < 2 && demands.sorted == 0 && demands.scans == 0 && demands.loop_depth == 0)
    return "one pass is one kernel as a batch too";
  if (demands.own_line > 1 && demands.work >= max_product) return "it has a large product, or fold of a matrix";
  if (!is_gpu && program.lanes < 4 && demands.sorted > max_pinned_extent)
    return "a core cannot sort several of its rows side by side";
  if (!is_gpu && program.lanes == 1 && demands.ordered_line > max_pinned_extent && demands.scans == 0 &&
      demands.loop_depth == 0)
    return "a core folds one row in order more slowly than many";
  const std::int64_t each = std::max<std::int64_t>(
      (demands.loop_depth > 0 && !demands.collides ? demands.width : demands.work) / program.team, 1);
  if (is_gpu ? each > max_serial_on_gpu && !rows.are_at_least(teams.threads / 2 / program.team)
             : each > max_serial_on_core && !rows.are_at_least(teams.threads))
    return "its rows are too few to fill the device";
  return std::nullopt;
}

std::int64_t bytes_of(const Local* local) { return round_up(local->capacity * size_of(local->type), 64); }

/// The teams of a warp have gaps between their locals.
std::int64_t room_for(const TileProgram& program, const Local& local) {
  constexpr std::int64_t gap = 256;
  return bytes_of(&local) + (local.capacity >= 32 && program.team < 32 && program.team > 1 ? gap : 0);
}

/// How the steps use a local.
struct Usage {
  bool is_read = false, is_permuted = false, is_own_element = true;
};

std::vector<Usage> usage_of(const TileProgram& program) {
  std::vector<Usage> usage(program.locals.size());
  for (const Kernel& step : program.plan.kernels) {
    Usage of_scalar;
    const auto of = [&](ir::Word argument) -> Usage& {
      const auto local = program.local_of.find(step.arguments[argument].slot);
      return local != program.local_of.end() ? usage[local->second] : of_scalar;
    };
    const auto visit = [&](const Stage& stage, bool is_shared_out) {
      const ir::Function& function = *stage.function;
      is_shared_out = is_shared_out && program.is_one_chunk(stage.space);
      for (const ir::Instruction& load : function.values) {
        if (load.op != Op::load) continue;
        Usage& read = of(function[load.operands[0]].immediate);
        read.is_read = true;
        read.is_own_element = read.is_own_element && is_shared_out && load.operands[1] == function.parameters()[0];
      }
      for (const Id output : stage.outputs) of(output).is_own_element &= is_shared_out && !stage.displaced;
    };
    visit(step.produce, !step.consume || is_of_whole_space(step));
    if (step.consume)
      visit(*step.consume, is<FoldSkeleton>(step) ? !step.consume->space.empty() : is_of_whole_space(step));
    if (const auto* sort = std::get_if<LibraryCall>(&step.skeleton)) {
      for (const Id argument : sort->from) of(argument).is_read = true;
      for (const Id argument : sort->to) of(argument).is_read |= program.team == 1;
    }
    for (const Permute* permute : step.permutes()) {
      for (const Id target : permute->targets)
        of(target) = {of(target).is_read || step.combine != nullptr, true, false};
    }
  }
  return usage;
}

/// A result is made in the output itself if it is only written, or is too large for the chip. Any other is copied
/// there.
void place_outputs(TileProgram& program, std::span<const Output> outputs, std::int64_t max_bytes, bool follows_rows) {
  const std::vector<Usage> usage = usage_of(program);
  for (const Output& output : outputs) {
    const auto number = static_cast<std::int64_t>(program.has_rows_last.size());
    program.has_rows_last.push_back(false);
    if (output.local == ir::none) continue;
    Local& local = program.locals[output.local];
    const bool is_large = local.capacity * size_of(local.type) > max_bytes;
    const bool has_its_size = local.capacity == program.size_of(output.shape).most && !program.diverges;
    const Usage& used = usage[output.local];
    const bool may_be_made_there = local.home == Home::chip && has_its_size && (is_large || !used.is_read);
    const bool has_rows_last = program.has_rows_last.back() =
        ((may_be_made_there && used.is_permuted) || (follows_rows && !program.reads_along_rows())) && has_its_size &&
        local.capacity > max_pinned_extent && program.team < 32 &&
        (program.team > 1 || program.lanes > 1 || program.threads > 1);
    // A core's copy transposes whole blocks of its lanes.
    if (may_be_made_there && (program.lanes == 1 || has_rows_last || local.capacity < vector_parts)) {
      local.home = Home::output;
      local.place = number;
    } else {
      program.locals.push_back({local.type, local.capacity, Home::output, number});
      append_copy(program, program.plan.blocks[0].steps, output.local, static_cast<Id>(program.locals.size() - 1),
                  output.shape);
    }
  }
}

/// What a team would like to have on the chip.
std::int64_t chip_bytes_of(const TileProgram& program) {
  const std::vector<Usage> usage = usage_of(program);
  std::int64_t bytes = 4 * program.trading_words();
  for (std::size_t k = 0; k < usage.size(); ++k) {
    const Local& local = program.locals[k];
    if (local.home == Home::chip && usage[k].is_read && !usage[k].is_own_element && local.capacity <= max_chain)
      bytes += room_for(program, local);
  }
  return bytes;
}

/// The smallest locals get the chip.
void place_locals(TileProgram& program, std::int64_t room, std::int64_t max_bytes) {
  const std::vector<Usage> usage = usage_of(program);
  std::vector<Local*> waiting;
  for (std::size_t k = 0; k < usage.size(); ++k) {
    Local& local = program.locals[k];
    if (local.home == Home::chip && program.team > 1 && usage[k].is_own_element) local.home = Home::registers;
    if (local.home == Home::chip) waiting.push_back(&local);
  }
  std::ranges::stable_sort(waiting, {}, bytes_of);
  for (Local* local : waiting) {
    room -= room_for(program, *local);
    if (room >= 0 && bytes_of(local) <= max_bytes) continue;
    local->home = Home::scratch;
    // A gap keeps the rows of a core's locals in different sets of its cache.
    local->place =
        std::exchange(program.scratch_bytes, program.scratch_bytes + bytes_of(local) + (program.lanes > 1 ? 64 : 0));
  }
}

/// Puts teams into groups, and gives the locals their homes. False if a team has no room to trade values.
bool place(TileProgram& program, std::span<const Output> outputs, bool has_many_rows, bool follows_rows,
           const tuning::Target::Teams& teams) {
  constexpr std::int64_t usual_threads = 128;
  const bool is_gpu = teams.max_size > 1;
  const std::int64_t team = program.team;
  // Cheap code waits for its loads, most of all in a large team, of which a processor has few.
  int cost = 0;
  for (const Kernel& step : program.plan.kernels) {
    if (!program.is_one_chunk(step.produce.space))
      cost = std::max(cost, ir::cost_of(*step.produce.function) + (is<ScanSkeleton>(step) ? 64 : 0));
  }
  program.chunk_items = cost <= 48 && team >= 512 ? 16 : cost <= 160 ? 8 : 2;
  program.has_warps = teams.warp > 1;
  const bool shares_group = is_gpu && team <= teams.warp;
  program.threads = static_cast<int>(
      !shares_group ? team : std::min<std::int64_t>(has_many_rows ? usual_threads : 32, teams.max_size));
  while (shares_group && team > 1 && program.threads > teams.warp &&
         chip_bytes_of(program) * (program.threads / team) > teams.chip_bytes)
    program.threads /= 2;
  const std::int64_t sharers = is_gpu ? program.threads / team : program.lanes;
  const std::int64_t trading_bytes = 4 * program.trading_words();
  const bool takes_processor =
      sharers == 1 && trading_bytes > teams.chip_bytes && trading_bytes + teams.chip_bytes <= teams.max_chip_bytes;
  const std::int64_t room = is_gpu && team == 1 ? 4 * max_private_elements * 4
                            : takes_processor   ? teams.chip_bytes
                                                : teams.chip_bytes / sharers - trading_bytes;
  if (room < 0) return false;
  const std::int64_t max_bytes = is_gpu && team == 1 ? 4 * max_private_elements : room;
  place_outputs(program, outputs, max_bytes, follows_rows);
  place_locals(program, room, max_bytes);
  if (!takes_processor) return true;
  program.large_shared_bytes = trading_bytes;
  for (const Local& local : program.locals)
    program.large_shared_bytes += local.home == Home::chip ? bytes_of(&local) : 0;
  program.large_shared_bytes = round_up(program.large_shared_bytes, 64);
  return true;
}

}  // namespace

std::optional<std::string_view> choose_team(TileProgram& program, std::span<const Output> outputs, const Rows& rows,
                                            const tuning::Target& target, const tuning::Options& options) {
  constexpr std::string_view too_long = "its rows are too long for a team";
  constexpr std::int64_t max_work = 1 << 30;
  const tuning::Target::Teams& teams = target.teams;
  const bool is_gpu = teams.max_size > 1;
  const Demands demands(program);
  if (is_gpu) program.team = gpu_team(demands, rows, teams, options.sizes);
  if (!is_gpu) program.lanes = cpu_lanes(program, demands, rows, teams, options.sizes);
  const std::int64_t team = program.team;
  const std::int64_t max_sorted = std::min(tuning::Target::Teams::max_sorted, !is_gpu     ? max_work
                                                                              : team == 1 ? max_pinned_extent
                                                                                          : team * max_items);
  if (demands.work > max_work || demands.sorted > max_sorted || demands.own_line > max_chain ||
      demands.whole_line > max_chain * (is_gpu || program.lanes > 1 || demands.ordered_line > 0 ? team : vector_parts))
    return too_long;
  if (const auto reason = why_better_batched(program, demands, rows, teams); reason && !options.forces("tiles", "on"))
    return reason;

  return place(program, outputs, team <= teams.warp && is_gpu && rows.are_at_least(teams.threads / 4 / team),
               demands.follows_rows, teams)
             ? std::nullopt
             : std::optional(too_long);
}

bool take_team(TileProgram& program, std::span<const Output> outputs, int team, const tuning::Target& target) {
  program.team = team;
  for (std::int64_t k = 0; const Output& output : outputs) {
    if (output.local != ir::none)
      program.locals[output.local] = {program.locals[output.local].type, 0, Home::whole_output, k};
    ++k;
  }
  const auto is_endless = [](const Local& local) { return local.capacity == Bounds::endless; };
  return std::ranges::none_of(program.locals, is_endless) && place(program, {}, false, false, target.teams) &&
         program.scratch_bytes == 0;
}

}  // namespace keel::detail::plan
