#include "codegen/streams.hpp"
#include "analysis/accesses.hpp"
#include "support/utility.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace keel::detail::codegen {
namespace {

using ir::Id;

/// Tells whether a value grows by one from each element of a run to the next, and can be computed for the whole run.
class IsConsecutive {
 public:
  IsConsecutive(const plan::Stage& stage, bool within_row) : accesses_(*stage.function) {
    const ir::Ids& parameters = stage.function->parameters();
    const std::size_t rank = within_row ? stage.space.size() : 0;
    known_ = joined(std::span(parameters).first(1 + rank));
    rising_ = {parameters[0], parameters[rank]};
  }

  bool operator()(Id value) const {
    return accesses_.is_straight(value) && accesses_.depends_only_on(value, known_) &&
           accesses_.has_unit_stride(value, rising_);
  }

 private:
  analysis::Accesses accesses_;
  ir::Ids known_, rising_;
};

}  // namespace

std::vector<Stream> find_streams(const plan::Stage& stage, bool within_row, std::int64_t max_span) {
  const ir::Function& function = *stage.function;
  const IsConsecutive is_consecutive(stage, within_row);
  std::vector<Stream> streams;
  for (const Id id : function.regions[0].body) {
    if (function[id].op != Op::load || !is_consecutive(function[id].operands[1])) continue;
    const Id buffer = function[id].operands[0];
    Id base = function[id].operands[1];
    std::int64_t shift = 0;
    if (function[base].op == Op::add && function[function[base].operands[1]].op == Op::constant) {
      shift = ir::from_word<std::int64_t>(function[function[base].operands[1]].immediate);
      base = function[base].operands[0];
    }
    const auto near = std::ranges::find_if(streams, [&](const Stream& stream) {
      return stream.buffer == buffer && stream.base == base &&
             std::max(stream.most, shift) - std::min(stream.least, shift) <= max_span;
    });
    Stream& stream = near != streams.end() ? *near : streams.emplace_back(Stream{buffer, base, shift, shift});
    stream.least = std::min(stream.least, shift);
    stream.most = std::max(stream.most, shift);
    stream.shifts[id] = shift;
  }
  return streams;
}

std::optional<std::int64_t> offset_in_run(const plan::Kernel& kernel, const plan::Stage& stage,
                                          const analysis::Accesses& accesses, const Stream& stream) {
  const ir::Function& function = *stage.function;
  const auto is_multiple = [&](Id id) {
    return id == function.parameters()[0] || id == function.parameters()[stage.space.size()] ||
           (function[id].op == Op::argument && kernel.arguments[function[id].immediate].slot == stage.space.back());
  };
  const analysis::Polynomial& base = accesses.form(stream.base);
  const bool is_known = std::ranges::all_of(base.terms(), [&](const auto& term) {
    return term.first.empty() || term.second % longest_run == 0 || std::ranges::any_of(term.first, is_multiple);
  });
  return is_known ? std::optional(base.constant_term()) : std::nullopt;
}

std::vector<SharedLoad> find_shared_loads(const plan::Stage& stage, bool within_row) {
  constexpr auto min_shift = static_cast<ir::Word>(std::countr_zero(unsigned{longest_run}));
  constexpr ir::Word max_shift = 30;
  const ir::Function& function = *stage.function;
  const IsConsecutive is_consecutive(stage, within_row);
  std::vector<SharedLoad> loads;
  for (const Id id : function.regions[0].body) {
    if (function[id].op != Op::load || function[id].may_fail) continue;
    const ir::Instruction& place = function[function[id].operands[1]];
    if (place.op != Op::shift_right || !is_consecutive(place.operands[0])) continue;
    const ir::Instruction& shift = function[place.operands[1]];
    if (shift.op == Op::constant && shift.immediate >= min_shift && shift.immediate <= max_shift)
      loads.push_back({id, place.operands[0], shift.immediate});
  }
  return loads;
}

ir::Ids gathered_loads(const plan::Kernel& kernel) {
  constexpr std::size_t max_loads = 4;  // Their tiles are on the stack.
  const ir::Function& function = *kernel.produce.function;
  const std::size_t rank = kernel.produce.space.size();
  if (!std::holds_alternative<plan::MapSkeleton>(kernel.skeleton) || kernel.interior ||
      !needs_coordinates(kernel.produce))
    return {};

  const analysis::Accesses accesses(function);
  const std::span index = std::span(function.parameters()).first(1 + rank);
  ir::Ids loads;
  for (const Id id : function.regions[0].body) {
    if (function[id].op != Op::load || !accesses.is_straight(id) || loads.size() == max_loads) continue;
    const Id place = function[id].operands[1];
    if (accesses.has_unit_stride(place, index.subspan(rank - 1, 1)) && accesses.depends(place, index[rank]) &&
        !accesses.depends(place, index[0]))
      loads.push_back(id);
  }
  return loads;
}

int gathered_bytes(const plan::Kernel& kernel) {
  int bytes = 0;
  for (const Id load : gathered_loads(kernel)) bytes += size_of((*kernel.produce.function)[load].type);
  return bytes;
}

bool needs_coordinates(const plan::Stage& stage) {
  const std::vector<bool> needed = ir::needed_by(*stage.function, stage.function->results());
  const auto coordinates = std::span(stage.function->parameters()).subspan(1, stage.space.size());
  return stage.space.size() > 1 && std::ranges::any_of(coordinates, [&](Id id) { return bool{needed[id]}; });
}

}  // namespace keel::detail::codegen
