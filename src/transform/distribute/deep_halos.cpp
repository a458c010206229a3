// A counted loop over maps and stencils alone exchanges halos once for several rounds.
//
// Each rank takes a window: its block, and on each side as many rows as those rounds can reach. It runs the rounds on
// that as if it were the whole array, so they fuse and are tiled in time as ever. The halo goes wrong, a little further
// in each round, but never as far as the block. That is why nothing in the loop may fail or loop on its data.
#include <algorithm>
#include <set>

#include "analysis/accesses.hpp"
#include "transform/distribute/loops.hpp"

namespace keel::detail::distribute {
namespace {

using Rule = ir::Stencil::Rule;

constexpr std::int64_t max_reach = 16;

/// Whether an element's value can decide that its function fails.
bool fails_by_data(const ir::Node& node) {
  const ir::Function& function = *ir::function_of(node.operation);
  ir::Ids data = joined(std::span(function.parameters()).subspan(node.rank()));
  const auto captures = static_cast<std::ptrdiff_t>(node.captures().size());
  data.erase(std::remove_if(data.end() - captures, data.end(), [&](Id id) { return function[id].immediate == 0; }),
             data.end());
  const std::vector<bool> is_data = ir::dependents(function, data);
  return std::ranges::any_of(function.values, [&](const ir::Instruction& value) {
    const bool decides = value.op == Op::check || value.op == Op::select || value.op == Op::branch;
    return decides && value.may_fail && is_data[value.operands[0]];
  });
}

/// Whether a loop has that form, and what it then needs.
class Survey {
 public:
  Survey(Distributor& d, const ir::Node& loop)
      : d_(d), loop_(loop), region_(loop.as<ir::Control>()->body()), body_(d.old.regions[region_]) {
    suits = std::ranges::all_of(d.nodes_of(region_), [&](Id id) { return takes(id); });
    for (const Ref result : body_.results) {
      suits = suits && (d.old[result].rank() == 0 || has_common_rows(result));
      reach = std::max(reach, reaches_[result.node]);
    }
    suits = suits && reach > 0 && reach <= max_reach && wraps.size() == 1;
  }

  bool suits = false;
  std::int64_t reach = 0;  // In rows, of one round.
  std::int64_t min_rows = 0;
  std::set<bool> wraps;  // Of the reads that reach other rows.

  /// By node, the captured arrays that it reads from the window, and where each of its loads from them goes.
  struct Reads {
    Refs arrays;
    std::map<Id, analysis::Neighbour> rows;
  };
  std::map<Id, Reads> reads;

  /// Scalars outside the loop. If all are equal, every array in it has that many rows in every round.
  std::set<Ref> totals;

 private:
  bool takes(Id id) {
    const ir::Node& node = d_.old.nodes[id];
    if (node.rank() > 0 && !has_common_rows({id, 0})) return false;
    if (node.as<ir::Parameter>() != nullptr || node.as<ir::Constant>() != nullptr) return true;
    const auto* stencil = node.as<ir::Stencil>();
    if (stencil == nullptr && node.as<ir::Map>() == nullptr) return false;
    if (node.rank() > 0 && (fails_by_data(node) || ir::function_of(node.operation)->has_loop())) return false;

    for (const Ref input : node.inputs()) note_read(id, input, 0, false);
    for (std::size_t k = 0; stencil != nullptr && k < stencil->taps.size(); ++k) {
      const auto& [input, offsets] = stencil->taps[k];
      note_read(id, node.inputs()[input], std::abs(offsets[0]), stencil->rules[input] == Rule::wrap);
    }
    for (std::size_t k = 0; k < node.captures().size(); ++k) {
      const Ref value = node.captures()[k];
      const bool is_at_hand = d_.old[value].rank() == 0 || (d_.old[value].home != region_ && !d_.placed(value).block);
      if (!is_at_hand && !(node.rank() > 0 && has_common_rows(value) && reads_nearby(id, k))) return false;
    }
    return std::ranges::all_of(node.inputs(), [&](Ref input) { return has_common_rows(input); });
  }

  bool reads_nearby(Id id, std::size_t capture) {
    const ir::Node& node = d_.old.nodes[id];
    const ir::Function& function = *ir::function_of(node.operation);
    const Id array = std::span(function.parameters()).last(node.captures().size())[capture];
    reads[id].arrays.push_back(node.captures()[capture]);
    for (const Id load : analysis::Accesses(function).loads_from(array)) {
      const std::optional<analysis::Neighbour> near = neighbouring_row(
          d_, node, function[load].operands[1], {node.shape()[0], d_.old[node.captures()[capture]].shape()[0]});
      if (!near || (near->wraps && !near->at_edges.empty())) return false;
      // An edge's rule also applies at the ends of a window, where it spoils the rows that it covers.
      analysis::Margins spoilt = near->reach();
      for (const auto& edge : near->at_edges) spoilt.widen({edge.position + 1, -edge.position});
      note_read(id, node.captures()[capture], spoilt.widest(), near->wraps);
      min_rows = std::max(min_rows, near->min_extent);
      reads[id].rows.emplace(load, *near);
    }
    return true;
  }

  void note_read(Id reader, Ref array, std::int64_t distance, bool does_wrap) {
    const std::int64_t through = reaches_[array.node] + distance;
    reaches_[reader] = std::max(reaches_[reader], through);
    if (distance != 0) wraps.insert(does_wrap);
  }

  bool has_common_rows(Ref array) { return is_common(d_.old[array].shape()[0]); }

  /// A scalar of the state is if it starts so, and stays so given that it is.
  bool is_common(Ref extent) {
    const ir::Node& node = d_.old[extent];
    if (node.home != region_) {
      totals.insert(d_.placed(d_.canonical(extent)).ref);
      return true;
    }
    if (!visited_.insert(extent).second) return true;
    if (node.as<ir::Parameter>() != nullptr) {
      const auto k = std::ranges::find(body_.parameters, extent) - body_.parameters.begin() - 1;
      return k >= 0 && is_common(loop_.inputs()[k]) && is_common(body_.results[k]);
    }
    if (node.as<ir::Map>() == nullptr) return false;
    const ir::Function& function = *node.as<ir::Map>()->function;
    const ir::Instruction& last = function[function.results()[extent.result]];
    const auto is_common_capture = [&](Id operand) {
      const auto place = std::ranges::find(function.parameters(), operand);
      return place != function.parameters().end() && is_common(node.captures()[place - function.parameters().begin()]);
    };
    return (last.op == Op::guard || (last.op == Op::min && is_common_capture(last.operands[0]))) &&
           is_common_capture(last.operands[1]);
  }

  Distributor& d_;
  const ir::Node& loop_;
  Id region_;
  const ir::Graph::Region& body_;
  std::map<Id, std::int64_t> reaches_;
  std::set<Ref> visited_;
};

class DeepLoop {
 public:
  DeepLoop(Distributor& d, const ir::Node& node, const Survey& survey)
      : d_(d),
        out_(d.out),
        node_(node),
        survey_(survey),
        region_(node.as<ir::Control>()->body()),
        total_(*survey.totals.begin()),
        rule_(*survey.wraps.begin() ? Rule::wrap : Rule::clamp),
        block_(out_.even(total_)),
        loop_(d, node, [this](Ref /*total*/) { return window_; }) {
    // Halos of up to a thirty-second of a block waste little, and even small blocks gain from a few rounds.
    const std::int64_t max_rounds = d.options.sizes.get("mpi.most_rounds", 32, {1, 1024});
    const Refs found = out_.compute({total_, out_.ranks, block_.first, block_.count}, [&](const Scalars& in) {
      const Scalar rounds = min(max(in[0] / in[1] / (32 * survey.reach) / 8 * 8, 4), max_rounds),
                   halo = rounds * survey.reach;
      const Scalar first = rule_ == Rule::wrap ? in[2] - halo : max(in[2] - halo, 0);
      const Scalar end = rule_ == Rule::wrap ? in[2] + in[3] + halo : min(in[2] + in[3] + halo, in[0]);
      return Scalars{rounds, first, select(0 < in[3], end - first, 0), in[2] - first};
    });
    std::tie(rounds_, window_.first, window_.count, lead_) = std::tie(found[0], found[1], found[2], found[3]);
  }

  Refs write(const Refs& bounds) {
    const Refs trips = out_.compute(joined(bounds, Refs{rounds_}),
                                    [](const Scalars& in) { return Scalars{(in[1] - in[0] + in[2] - 1) / in[2]}; });
    const Refs initial = on_window(node_.inputs());
    const Id trip = out_.region([&] { return write_trip(bounds); });
    return collect(
        loop_.after(out_.control(Op::for_loop, {trip, ir::none}, initial, {out_.integer(0), trips[0]})),
        [&](const Placed& value) { return value.block ? out_.slice({value.ref}, lead_, block_.count)[0] : value.ref; });
  }

 private:
  Refs on_window(std::span<const Ref> old_values) {
    return collect(old_values, [&](const Ref& value) {
      const Placed& placed = d_.placed(value);
      return d_.old[value].rank() == 0 || placed.block == window_ ? placed.ref
                                                                  : d_.window_of({&value, 1}, window_, rule_)[0];
    });
  }

  Refs write_trip(const Refs& bounds) {
    const Ref trip = out_.add_parameter(Type::i64, {}, false);
    const Refs state = refs_of(loop_.declare());
    const Refs rounds = out_.compute({bounds[0], bounds[1], rounds_, trip}, [](const Scalars& in) {
      const Scalar first = in[0] + in[3] * in[2];
      return Scalars{first, first + min(in[1] - first, in[2])};
    });
    const Id round = out_.region([&] { return write_round(); });
    return collect(loop_.after(out_.control(Op::for_loop, {round, ir::none}, state, rounds)), [&](const Placed& value) {
      return value.block
                 ? out_.fetch("halos for several rounds", {{value.ref}, total_, window_, block_}, window_, rule_)[0]
                 : value.ref;
    });
  }

  Refs write_round() {
    loop_.enter(region_, out_.add_parameter(Type::i64, {}, false));
    for (const Id id : d_.nodes_of(region_)) {
      const ir::Node& node = d_.old.nodes[id];
      if (node.as<ir::Parameter>() != nullptr) continue;
      node.rank() == 0 ? d_.write_node(id) : d_.place(id, placed_as(write_on_window(id), window_));
    }
    return on_window(d_.old.regions[region_].results);
  }

  /// The row that a neighbour is in, if a window of `count` rows is the whole array.
  static Scalar row_of(const analysis::Neighbour& near, const Scalar& own, const Scalar& count) {
    if (near.distance == 0 && near.at_edges.empty()) return own;
    Scalar row = own + near.distance;
    if (near.wraps) return apply(Op::wrap_index, row, count);
    for (const auto& [position, distance] : near.at_edges)
      row = select(equal(own, position < 0 ? count + position : Scalar(position)), own + distance, row);
    return clamp(row, 0, count - 1);
  }

  Refs write_on_window(Id id) {
    const ir::Node& node = d_.old.nodes[id];
    d_.begin(node);
    const auto wrap = [](Scalar& row, std::span<Scalar> /*elements*/, std::span<const Scalar> rows) {
      row = apply(Op::wrap_index, row, rows[0]);
    };
    Fetched fetched{.arrays = {}, .row_of = [&](Id load, const Scalar& own, std::span<const Scalar> rows) {
                      return row_of(survey_.reads.at(id).rows.at(load), own, rows[1]);
                    }};
    for (const Ref& array : survey_.reads.contains(id) ? survey_.reads.at(id).arrays : Refs())
      fetched.arrays[array] = on_window({&array, 1})[0];
    const Localised code =
        localise(d_, node, window_, {total_, window_.count}, rule_ == Rule::wrap ? wrap : Adapter{}, fetched);
    ir::Operation operation = node.operation;
    (node.as<ir::Map>() != nullptr ? std::get<ir::Map>(operation).function
                                   : std::get<ir::Stencil>(operation).function) = code.function;
    return out_.add(operation, node.types,
                    {on_window(node.inputs()), d_.whole(node.extras()), code.captures, d_.shape_for(node, window_)});
  }

  Distributor& d_;
  RankGraph& out_;
  const ir::Node& node_;
  const Survey& survey_;
  Id region_;
  Ref total_;
  Rule rule_;
  Rows block_, window_;
  Ref rounds_, lead_;  // Between two exchanges, and the rows of the window before the block.
  Loop loop_;
};

}  // namespace

std::optional<Placeds> loop_with_deep_halos(Distributor& d, const ir::Node& node, const Refs& bounds) {
  const Survey survey(d, node);
  if (!survey.suits || d.options.forces("time_tiles", "off")) return std::nullopt;
  const Ref fits = d.out.compute(joined(survey.totals), [&](const Scalars& in) {
    Scalar all = survey.min_rows <= in[0];
    for (const Scalar& total : in) all = all & equal(total, in[0]);
    return Scalars{all};
  })[0];
  const auto deep = [&] { return DeepLoop(d, node, survey).write(bounds); };
  const auto plain = [&] { return refs_of(plain_loop(d, node, bounds)); };
  const std::array sides{d.out.side(deep), d.out.side(plain)};
  return even_loop(d, node).after(d.out.control(Op::branch, sides, {}, {fits}));
}

}  // namespace keel::detail::distribute
