// Writes clusters of work on rows as nests.
#include <algorithm>

#include "analysis/operators.hpp"
#include "ir/splice.hpp"
#include "transform/batch/row_clusters.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::transform {
namespace {

/// Writes the members of a cluster for one row.
class RowWriter {
 public:
  RowWriter(Rewriter& out, const RowCluster& cluster, Refs index)
      : out_(out), rank_(cluster.rows.size()), index_(std::move(index)) {
    for (const Id id : cluster.members) {
      const ir::Node& node = out.old.nodes[id];
      out.source = node.source;
      out.checks = out(node.checks());
      const Refs made = write(node);
      for (Id k = 0; k < made.size(); ++k) members[{id, k}] = made[k];
    }
    out.checks.clear();
  }

  Ref row_of(Ref array) {
    return members.contains(array) ? members.at(array) : out_.row(out_(array), index_, shape_of(out_.old[array]));
  }

  std::map<Ref, Ref> members;

 private:
  Refs shape_of(const ir::Node& node) { return out_(node.shape().subspan(rank_)); }

  Refs write(const ir::Node& node) {
    const Refs inputs = collect(node.inputs(), [&](Ref input) { return row_of(input); });
    if (node.as<ir::Map>() != nullptr) return write_map(node, inputs);
    if (node.as<ir::Reshape>() != nullptr && (node.rank() == rank_ || out_[inputs[0]].rank() == 0)) {
      return out_.map(shape_of(node), [&](ir::FunctionWriter& f) {
        return collect(inputs, [&](Ref input) { return f.load(input, Scalars(out_[input].rank(), 0)); });
      });
    }
    ir::Operation operation = node.operation;
    const auto rank = static_cast<Id>(rank_);
    std::span extras = node.extras();
    std::visit(
        [&]<class T>(T& op) {
          if constexpr (std::derived_from<T, ir::Combining>) op.first_axis -= rank, op.end_axis -= rank;
          if constexpr (std::same_as<T, ir::Reindex>) {
            op.axes = collect(std::span(op.axes).subspan(rank),
                              [&](Id axis) { return axis == ir::none ? axis : axis - rank; });
            extras = extras.subspan(2 * rank_);
          }
        },
        operation);
    return out_.add(operation, node.types, {inputs, out_(extras), out_(node.captures()), shape_of(node)});
  }

  Refs write_map(const ir::Node& node, const Refs& inputs) {
    const ir::Function& function = *node.as<ir::Map>()->function;
    return out_.map(shape_of(node), [&](ir::FunctionWriter& f) {
      ir::Builder& b = f.builder();
      const Scalars leading = joined(collect(index_, [&](Ref i) { return f.capture(i); }), f.leading(),
                                     collect(inputs, [&](Ref input) { return f.element(input); }));
      const Ids captures = collect(node.captures(), [&](Ref capture) {
        return members.contains(capture) ? ir::none : f.capture(out_(capture)).id();
      });
      const auto load = [&](Id id, const Ids& operands) -> std::optional<Id> {
        if (function[id].op != Op::load || operands[0] != ir::none) return std::nullopt;
        return f
            .load(members.at(*ir::operand_of(node, function[id].operands[0])),
                  ir::scalars(b, std::span(operands).subspan(1 + rank_)))
            .id();
      };
      return ir::scalars(b,
                         ir::splice(b, function, joined(ir::ids_of(b, leading), captures), function.results(), load));
    });
  }

  Rewriter& out_;
  std::size_t rank_;
  Refs index_;
};

/// A team for each row.
void write_by_rows(Rewriter& out, const RowCluster& cluster) {
  Refs values;
  for (const Id member : cluster.members)
    extend(values, cluster.kept.contains(member) ? Refs{} : out.old.results_of(member));
  const Id body = out.region([&] {
    const RowWriter row(out, cluster,
                        collect(cluster.rows, [&](Ref /*extent*/) { return out.add_parameter(Type::i64, {}, false); }));
    return collect(values, [&](Ref value) { return row.members.at(value); });
  });
  const Ref nest = out.control(Op::nest, {body, ir::none}, {}, out(cluster.rows));
  for (Id k = 0; k < values.size(); ++k) out.bind(values[k], out.result(nest, k, out(out.old[values[k]].shape())));
  for (const Id id : cluster.kept) {
    const Refs made = out.put(out.translated(out.old.nodes[id]));
    for (Id k = 0; k < made.size(); ++k) out.bind({id, k}, made[k]);
  }
}

/// A team for each block of rows, whose partial totals are folded afterwards.
///
///   fold(f(x), axis 0)   →   fold(nest(b) { loop (t) { total + f(x[row of b and t]) } }, axis 0)
class BlockWriter {
 public:
  BlockWriter(Rewriter& out, const RowCluster& cluster, const tuning::Target::Teams& teams)
      : out_(out), cluster_(cluster), interleaves_(teams.max_size > 1) {
    constexpr std::int64_t min_length = 8, max_length = 1024, min_blocks = 64;
    count_ = out.product(out(cluster.rows));
    const Refs sizes = out.compute({count_}, [&](const Scalars& in) {
      const Scalar length = clamp(in[0] / std::max(teams.threads / 16, min_blocks), min_length, max_length);
      return Scalars{length, (in[0] + length - 1) / length};
    });
    length_ = sizes[0], blocks_ = sizes[1];
    for (const Id id : cluster.totals) {
      const ir::Node& fold = out.old.nodes[id];
      const std::vector<Op> basic = analysis::OperatorTraits(ir::function_of(fold.operation), fold.types.size()).basic;
      for (std::size_t k = 0; k < basic.size(); ++k)
        fields_.push_back({fold.inputs()[k], out(fold.shape()), fold.types[k], basic[k]});
    }
  }

  void write() {
    const Id body = out_.region([&] {
      const Ref block = out_.add_parameter(Type::i64, {}, false);
      const Refs start = collect(fields_, [&](const Field& field) {
        return out_.fill(field.shape, field.type, analysis::neutral(field.op, field.type));
      });
      const Id round = out_.region([&] { return add_row(block); });
      return out_.state_after(out_.control(Op::for_loop, {round, ir::none}, start, {out_.integer(0), length_}));
    });
    const Ref nest = out_.control(Op::nest, {body, ir::none}, {}, {blocks_});
    Id next = 0;
    for (const Id id : cluster_.totals) {
      const ir::Node& old = out_.old.nodes[id];
      ir::Fold fold = *old.as<ir::Fold>();
      fold.end_axis = 1;
      const Refs partials = collect(old.types, [&](Type /*type*/) {
        return out_.result(nest, next++, joined(Refs{blocks_}, out_(old.shape())));
      });
      const Refs made =
          out_.add(fold, old.types, {partials, out_(old.extras()), out_(old.captures()), out_(old.shape())});
      for (Id k = 0; k < made.size(); ++k) out_.bind({id, k}, made[k]);
    }
  }

 private:
  struct Field {
    Ref input;
    Refs shape;
    Type type;
    Op op;
  };

  /// Beyond the end, a block computes the last row again and leaves it out. Neighbouring teams of a GPU take
  /// neighbouring rows, and a core a range of them.
  Refs add_row(Ref block) {
    const Ref turn = out_.add_parameter(Type::i64, {}, false);
    const Refs totals =
        collect(fields_, [&](const Field& field) { return out_.add_parameter(field.type, field.shape, false); });
    const Refs rows = out_(cluster_.rows);
    const Refs place = out_.map({}, [&](ir::FunctionWriter& f) {
      const Scalar wanted = interleaves_ ? f.capture(turn) * f.capture(blocks_) + f.capture(block)
                                         : f.capture(block) * f.capture(length_) + f.capture(turn);
      Scalars results(rows.size() + 1, min(wanted, f.capture(count_) - 1));
      for (std::size_t k = rows.size(); k-- > 1;) {
        results[k] = results[0] % f.capture(rows[k]);
        results[0] = results[0] / f.capture(rows[k]);
      }
      results.back() = wanted < f.capture(count_);
      return results;
    });
    RowWriter row(out_, cluster_, {place.begin(), place.end() - 1});
    Refs next;
    for (const Field& field : fields_) {
      const Ref values = row.row_of(field.input);
      extend(next, out_.map(field.shape, [&](ir::FunctionWriter& f) {
        const Scalar total = f.element(totals[next.size()]);
        return Scalars{select(f.capture(place.back()), apply(field.op, total, f.element(values)), total)};
      }));
    }
    return next;
  }

  Rewriter& out_;
  const RowCluster& cluster_;
  bool interleaves_;
  Ref count_, length_, blocks_;
  std::vector<Field> fields_;
};

}  // namespace

ir::Graph nest_rows(const ir::Graph& graph, std::vector<RowCluster>& clusters, const tuning::Target& target) {
  const std::vector<RowCluster> waiting = std::exchange(clusters, {});
  std::map<Id, const RowCluster*> cluster_of;
  for (const RowCluster& cluster : waiting) {
    for (const Id id : joined(cluster.members, cluster.totals, cluster.kept)) cluster_of[id] = &cluster;
  }
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& /*node*/) -> std::optional<Refs> {
    if (!cluster_of.contains(id)) return std::nullopt;
    const RowCluster& cluster = *cluster_of.at(id);
    if (id != cluster.last()) return Refs{};
    clusters.push_back(cluster);
    cluster.totals.empty() ? write_by_rows(out, cluster) : BlockWriter(out, cluster, target.teams).write();
    return out(graph.results_of(id));
  });
}

}  // namespace keel::detail::transform
