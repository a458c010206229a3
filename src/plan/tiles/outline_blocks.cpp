// The forms of a kernel with nested folds in which a team takes a block of elements, and loads for all of them.
//
//   map(i) { reduce(n) { f(x(i), y(k)) } }
//   →   loop (chunk) { s = y[chunk]; total = map(thread) { total + reduce { f(x(i), s(k)) } } }
//
// Beyond an edge, a thread computes the last element again, and stores the same result.
#include <algorithm>
#include <bit>

#include "analysis/accesses.hpp"
#include "plan/fusion/nested_folds.hpp"
#include "plan/fusion/register_tiles.hpp"
#include "plan/tiles/outline.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using ir::Scalars;

Scalar product_of(std::span<const Scalar> extents, Scalar product) {
  for (const Scalar& extent : extents) product = product * extent;
  return product;
}

/// The function of a block and a thread. For each of the thread's elements it gives the flat index and the outputs.
ir::FunctionPtr of_block(const Kernel& kernel, int team, int patch_rows) {
  ir::Builder b;
  const Scalar block(b, b.parameter(Type::i64)), thread(b, b.parameter(Type::i64));
  const Scalars extents = extents_in(b, kernel);
  Ids results;
  const auto add_element = [&](const Ids& index) {
    results.push_back(index[0]);
    extend(results, ir::splice(b, *kernel.produce.function, index));
  };
  if (patch_rows == 0) {
    add_element(index_of(min(block * team + thread, product_of(extents, {b, b.integer(1)}) - 1), extents));
    return std::move(b).finish(results);
  }

  // Teams that run together have the same columns, which they then find in the cache.
  const Scalar &height = extents[extents.size() - 2], &width = extents.back();
  const std::int64_t columns = std::int64_t{patch_columns} * team;
  const Ids place =
      index_of(block, Scalars{0, (width + columns - 1) / columns, (height + patch_rows - 1) / patch_rows});
  const Scalar plane(b, place[1]), left = Scalar(b, place[2]) * columns + thread,
                                   top = Scalar(b, place[3]) * patch_rows;
  Ids index = joined(index_of(plane, std::span(extents).first(extents.size() - 2)), Ids(2));
  for (std::int64_t i = 0; i < patch_rows; ++i) {
    for (std::int64_t j = 0; j < patch_columns; ++j) {
      const Scalar row = min(top + i, height - 1), column = min(left + j * team, width - 1);
      index[0] = ((plane * height + row) * width + column).id();
      index[index.size() - 2] = row.id(), index.back() = column.id();
      add_element(index);
    }
  }
  return merge_sibling_folds(std::move(b).finish(results));
}

class BlockForm : public Outliner {
 public:
  BlockForm(const Kernel& kernel, int team, int patch_rows)
      : Outliner(kernel, of_block(kernel, team, patch_rows), team), accesses(function), kernel_(kernel) {}

  /// Stores the results, of which `values` gives those of one element.
  ir::Graph finish(const std::function<Refs(std::span<const Id>)>& values) && {
    const Refs whole{out.integer(Bounds::endless)};
    Refs outputs = collect(kernel_.produce.outputs,
                           [&](Id k) { return out.add_parameter(kernel_.arguments[k].type, whole, false); });
    for (std::span rest(function.results()); !rest.empty(); rest = rest.subspan(1 + outputs.size())) {
      outputs = out.add(ir::Permute{.collides = false, .may_skip = false}, out.types_of(outputs),
                        {values(rest.first(1 + outputs.size())), outputs, {}, whole});
    }
    out.graph.regions[0].results = outputs;
    return std::move(out.graph);
  }

  /// A map that the team keeps on the chip.
  Refs add_stored(Ref extent, const std::function<Scalars(ir::FunctionWriter&)>& write) {
    Refs made = out.map({extent}, write);
    std::get<ir::Map>(out.graph.nodes.back().operation).is_stored = true;
    return made;
  }

  analysis::Accesses accesses;

 private:
  const Kernel& kernel_;
};

/// Folds chunk by chunk.
class CommonLoads : BlockForm {
 public:
  using BlockForm::BlockForm;

  std::optional<ir::Graph> write(bool needs_loads, const std::function<std::int64_t(std::int64_t)>& max_chunk) && {
    constexpr unsigned chunk_bytes = 16 << 10, min_element_bytes = 16;
    std::map<Id, Ids> loads;
    for (const Id id : function.regions[0].body) {
      if (function[id].op == Op::reduce && stands_alone(id) && is_common(function[id].operands[0], {}))
        loads[id] = common_loads(id);
    }
    std::erase_if(loads, [](const auto& fold) { return fold.second.empty(); });
    if (loads.empty() && needs_loads) return std::nullopt;

    const std::int64_t chunk =
        loads.empty() ? 0 : max_chunk(std::bit_floor(chunk_bytes / std::max(bytes_, min_element_bytes)));
    for (const Id id : function.regions[0].body) {
      if (loads.contains(id)) hold_results(id, fold_by_chunks(id, loads.at(id), chunk));
      if (ir::is_loop(function[id].op) && !loads.contains(id)) hold(0, results_of(id));
    }
    return std::move(*this).finish([&](std::span<const Id> roots) { return add_map(0, roots); });
  }

 private:
  [[nodiscard]] bool is_common(Id value, std::span<const Id> index) const {
    return accesses.is_straight(value) &&
           accesses.depends_only_on(value, joined(std::span(function.parameters()).first(1), index));
  }

  Ids common_loads(Id fold) {
    constexpr unsigned max_element_bytes = 64;
    const ir::Function::Region& element = function.regions[function[fold].regions[0]];
    Ids loads;
    for (const Id id : element.body) {
      if (function[id].op != Op::load || !is_common(id, element.parameters) ||
          bytes_ + size_of(function[id].type) > max_element_bytes)
        continue;
      bytes_ += size_of(function[id].type);
      loads.push_back(id);
    }
    return loads;
  }

  Refs fold_by_chunks(Id id, const Ids& loads, std::int64_t chunk) {
    const ir::Instruction& fold = function[id];
    const ir::Function::Region& element = function.regions[fold.regions[0]];
    const Refs sizes = out.map({}, [&](ir::FunctionWriter& f) {
      const Scalar length = max(evaluate(f, 0, fold.operands)[0], 0);
      return Scalars{length, (length + chunk - 1) / chunk};
    });
    const Refs start = collect(element.results, [&](Id field) { return out.fill(space, function[field].type, 0); });
    const Id body = out.region([&] {
      const Ref number = out.add_parameter(Type::i64, {}, false);
      const Refs totals =
          collect(start, [&](Ref field) { return out.add_parameter(out.graph.type_of(field), space, false); });
      const Refs staged = add_stored(out.integer(chunk), [&](ir::FunctionWriter& f) {
        const Scalar k = min(f.capture(number) * chunk + f.leading()[0], f.capture(sizes[0]) - 1);
        return evaluate(f, fold.regions[0], loads, {{element.parameters[0], k.id()}});
      });
      return out.map(space, [&](ir::FunctionWriter& f) {
        const Scalar first = f.capture(number) * chunk;
        return add_chunk(f, id, first, min(f.capture(sizes[0]) - first, chunk), totals, loads, staged);
      });
    });
    return out.state_after(out.control(Op::for_loop, {body, ir::none}, start, {out.integer(0), sizes[1]}));
  }

  /// The totals after `count` elements from `first` on.
  Scalars add_chunk(ir::FunctionWriter& f, Id id, const Scalar& first, const Scalar& count, const Refs& totals,
                    const Ids& loads, const Refs& staged) const {
    ir::Builder& b = f.builder();
    const ir::Function::Region &element = function.regions[function[id].regions[0]],
                               &combine = function.regions[function[id].regions[1]];
    const Ids outer = used_within(id);
    std::map<Id, Id> given;
    for (const Scalar& value : evaluate(f, 0, outer)) given.emplace(outer[given.size()], value.id());
    const auto combined = [&](const Ids& operands) {
      for (std::size_t k = 0; k < operands.size(); ++k) given[combine.parameters[k]] = operands[k];
      return ir::ids_of(b, evaluate(f, function[id].regions[1], combine.results, given));
    };

    const Id produce = b.open_region();
    const Scalar k(b, b.parameter(Type::i64));
    given[element.parameters[0]] = (first + k).id();
    for (std::size_t j = 0; j < loads.size(); ++j) given[loads[j]] = f.load(staged[j], {k}).id();
    b.close_region(ir::ids_of(b, evaluate(f, function[id].regions[0], element.results, given)));
    const Id join = b.open_region();
    b.close_region(combined(b.parameters(ir::types_of(function, combine.parameters))));
    Ids part = b.control(Op::reduce, {count.id()}, {produce, join});

    const Ids before = collect(totals, [&](Ref total) { return f.element(total).id(); });
    return ir::scalars(
        b, b.branch((0 < first).id(), [&] { return combined(joined(before, part)); }, [&] { return part; }));
  }

  unsigned bytes_ = 0;  // Of an element of all chunks.
};

/// Loads whole rows, coalesced. On the chip they are an odd distance apart, which puts the threads on different banks.
class OwnRows : BlockForm {
 public:
  OwnRows(const Kernel& kernel, int team) : BlockForm(kernel, team, 0), team_(team) {}

  std::optional<ir::Graph> write(std::int64_t room, const WidthOf& width_of) && {
    constexpr std::int64_t min_width = 4;  // The loads of shorter rows are all but coalesced anyway.
    find_loads(0);
    if (loads_.empty()) return std::nullopt;
    std::int64_t bytes = 0;
    for (const auto& [array, loads] : loads_) bytes += size_of(function[array].type);
    const std::int64_t limit = (room / team_ / bytes - 1) | 1;
    const ir::Instruction& known = function[width_];
    const std::optional<std::int64_t> width = known.op == Op::constant
                                                  ? ir::from_word<std::int64_t>(known.immediate)
                                                  : width_of(static_cast<Id>(known.immediate), limit);
    if (!width || *width < min_width || *width > limit) return std::nullopt;
    const std::int64_t pitch = *width | 1;

    std::map<Id, Ref> rows;
    const Refs staged =
        add_stored(out.integer(team_ * pitch), [&](ir::FunctionWriter& f) { return load_rows(f, *width, pitch); });
    for (std::size_t k = 0; const auto& [array, loads] : loads_) {
      for (const Id load : loads) rows[load] = staged[k];
      ++k;
    }
    return std::move(*this).finish([&](std::span<const Id> roots) {
      return out.map(space, [&](ir::FunctionWriter& f) {
        ir::Builder& b = f.builder();
        const Scalar start = (element_of(f, f.leading()[0]) - element_of(f, 0)) * pitch;
        return evaluate(f, 0, roots, {{width_, b.integer(*width)}},
                        [&](Id id, const Ids& /*operands*/) -> std::optional<Id> {
                          if (!rows.contains(id)) return std::nullopt;
                          const Scalar column(b, b.function().regions[b.current_region()].parameters[0]);
                          return f.load(rows.at(id), {start + column}).id();
                        });
      });
    });
  }

 private:
  /// Finds the loads at `element * width + k` in folds of that width. The check of a row's number guards the length of
  /// a fold, so where no length varies, all rows exist.
  void find_loads(Id region) {
    using analysis::Polynomial;
    for (const Id id : function.regions[region].body) {
      const ir::Instruction& fold = function[id];
      if (fold.op != Op::reduce || accesses.depends(fold.operands[0], function.parameters())) continue;
      find_loads(fold.regions[0]);
      const Id length = function.unguarded(fold.operands[0]);
      if ((function[length].op != Op::argument && function[length].op != Op::constant) ||
          (width_ != ir::none && width_ != length))
        continue;
      const ir::Function::Region& element = function.regions[fold.regions[0]];
      const Polynomial place =
          accesses.form(function.results()[0]) * accesses.form(length) + accesses.form(element.parameters[0]);
      for (const Id load : element.body) {
        if (function[load].op != Op::load || function[load].may_fail ||
            accesses.form(function[load].operands[1]) != place)
          continue;
        width_ = length;
        loads_[function[load].operands[0]].push_back(load);
      }
    }
  }

  Scalar element_of(ir::FunctionWriter& f, const Scalar& thread) const {
    return evaluate(f, 0, std::span(function.results()).first(1),
                    {{function.parameters()[1], thread.id(f.builder())}})[0];
  }

  Scalars load_rows(ir::FunctionWriter& f, std::int64_t width, std::int64_t pitch) const {
    ir::Builder& b = f.builder();
    const auto narrow = [&](std::int64_t number) { return Scalar(b, b.constant(Type::u32, number)); };

    const Scalar place = f.leading()[0].as(Type::u32), first = element_of(f, 0),
                 last = ((element_of(f, team_ - 1) - first + 1) * width - 1).as(Type::u32);
    const Scalar offset = min(place - place / narrow(pitch) * narrow(pitch - width), last);
    Scalars values;
    for (const auto& [array, loads] : loads_)
      values.push_back(evaluate(f, 0, {&array, 1})[0][first * width + offset.as(Type::i64)]);
    return values;
  }

  std::int64_t team_;
  Id width_ = ir::none;
  std::map<Id, Ids> loads_;  // By their array.
};

}  // namespace

std::optional<Outline> outline_with_common_loads(const Kernel& kernel, int team, int patch_rows,
                                                 const std::function<std::int64_t(std::int64_t)>& max_chunk) {
  std::optional<ir::Graph> graph = CommonLoads(kernel, team, patch_rows).write(patch_rows == 0, max_chunk);
  if (!graph) return std::nullopt;
  if (patch_rows == 0) return Outline{std::move(*graph), team, 1, team, "share what their elements all read"};
  return Outline{std::move(*graph), team, patch_rows, std::int64_t{patch_columns} * team,
                 "with a patch of elements each"};
}

std::optional<Outline> outline_with_own_rows(const Kernel& kernel, int team, std::int64_t room,
                                             const WidthOf& width_of) {
  constexpr int resident_groups = 5;  // More would take so much shared memory that too little is left as cache.
  std::optional<ir::Graph> graph = OwnRows(kernel, team).write(room, width_of);
  return graph ? std::optional(Outline{std::move(*graph), team, 1, team, "load the rows of their elements together",
                                       resident_groups})
               : std::nullopt;
}

}  // namespace keel::detail::plan
