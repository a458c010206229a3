// A permute into few targets fills a copy of them on each rank, and the owners combine the copies of their rows. Any
// other sends each element to the owner of its target. Either way, elements meet in the order of the ranks.
#include "transform/distribute/monoid.hpp"

namespace keel::detail::distribute {
namespace {

class Permutation {
 public:
  Permutation(Distributor& d, const ir::Node& node)
      : d_(d),
        out_(d.out),
        node_(node),
        sources_(d.block_for(node.inputs(), d.old[node.inputs()[0]])),
        block_(d.even_for(node)),
        shape_(d.shape_for(node, block_)),
        own_(flat_rows(out_, block_, shape_)),
        into_(d.rows_of(ir::into(node), block_)),
        split_{d.total_of(node), out_.product(std::span(shape_).subspan(1)), out_.ranks},
        cut_shape_(out_.compute({out_.ranks}, [](const Scalars& in) { return Scalars{in[0] + 1}; })) {}

  Placeds write() {
    if (!node_.as<ir::Permute>()->collides) return placed_as(by_routing(), block_);
    const Ref elements = out_.product(d_.shape_for(d_.old[node_.inputs()[0]], std::nullopt));
    const Ref are_few = out_.compute(joined(split_, Refs{elements}),
                                     [](const Scalars& in) { return Scalars{in[0] * in[1] <= in[3] / in[2]}; })[0];
    return placed_as(out_.branch(
                         are_few, RankGraph::with_rows(shape_, block_.count), [&] { return by_copies(); },
                         [&] { return by_routing(); }),
                     block_);
  }

 private:
  Refs by_copies() {
    const Monoid monoid(d_, node_);
    const Refs inputs = d_.own_rows_of(node_.inputs(), sources_), all{out_.product(std::span(split_).first(2))};
    const Refs empty = out_.map(all, {}, {}, [&](ir::Builder& b, const Scalars& /*in*/) { return monoid.nothing(b); });
    const ir::Permute permute{node_.as<ir::Permute>()->combine ? monoid.combine() : nullptr};
    const Refs copy = out_.add(
        permute, monoid.types(),
        {joined(Refs{inputs[0]}, monoid.lifted(joined(std::span(inputs).subspan(1)))), empty, monoid.captures(), all});
    const Ref cuts = out_.map(cut_shape_, {}, split_, [](ir::Builder& /*b*/, const Scalars& in) {
      return Scalars{even_start(in[1], in[0], in[3]) * in[2]};
    })[0];
    const Refs each{out_.ranks, own_.count};
    const Refs copies = out_.route("each rank's copy of a small target, to the owners", copy, cuts, out_.product(each));
    const Refs total = out_.reshape(monoid.fold(out_.reshape(copies, each)), shape_);
    return out_.map(shape_, joined(into_, total), monoid.captures(), [&](ir::Builder& /*b*/, const Scalars& in) {
      const std::span fields = std::span(in).subspan(shape_.size());
      return monoid.lowered(
          monoid.join(monoid.lifted(fields.first(into_.size())), fields.subspan(into_.size(), total.size()), in));
    });
  }

  Refs by_routing() {
    const Refs inputs = d_.own_rows_of(node_.inputs(), sources_), count{out_.product(out_.shape_of(inputs[0]))};
    const Refs flat = out_.reshape(inputs, count);
    const Refs owners = out_.map(count, {flat[0]}, split_, [](ir::Builder& /*b*/, const Scalars& in) {
      return Scalars{select(in[1] < 0, in[4], even_owner(in[2], in[1] / in[3], in[4])).as(Type::i32)};
    });
    const Refs sorted =
        out_.add(ir::Sort{1}, out_.types_of(joined(owners, flat)), {.inputs = joined(owners, flat), .shape = count});
    const Ref cuts = out_.map(cut_shape_, {}, {sorted[0], count[0]}, [](ir::Builder& /*b*/, const Scalars& in) {
      return Scalars{search(in[2], [&](const Scalar& i) { return in[1][i].as(Type::i64) < in[0]; })};
    })[0];
    Refs arrived = out_.route("updates, to the owners of their targets", joined(std::span(sorted).subspan(1)), cuts);
    arrived[0] = out_.map(out_.shape_of(arrived[0]), {arrived[0]}, {own_.first},
                          [](ir::Builder& /*b*/, const Scalars& in) { return Scalars{in[1] - in[2]}; })[0];
    return out_.add(node_.operation, node_.types, {arrived, into_, d_.whole(node_.captures()), shape_});
  }

  Distributor& d_;
  RankGraph& out_;
  const ir::Node& node_;
  Rows sources_, block_;
  Refs shape_;
  Rows own_;  // The flat targets of this rank.
  Refs into_;
  Refs split_;  // The rows of the target, the elements in each, and the number of ranks.
  Refs cut_shape_;
};

/// A target outside the rank's rows is dropped. Only a forged file has any.
Placeds within_rows(Distributor& d, const ir::Node& node) {
  const Rows block = d.block_for(node.inputs(), d.old[ir::targets(node)]);
  const Refs shape = d.shape_for(node, block);
  const Rows own = flat_rows(d.out, block, shape);
  Refs inputs = d.rows_of(node.inputs(), block);
  inputs[0] = d.out.map(d.out.shape_of(inputs[0]), [&](ir::FunctionWriter& f) {
    const Scalar target = f.element(inputs[0]) - f.capture(own.first);
    return Scalars{select(inside(target, f.capture(own.count)), target, -1)};
  })[0];
  return placed_as(d.out.add(node.operation, node.types,
                             {inputs, d.rows_of(ir::into(node), block), d.whole(node.captures()), shape}),
                   block);
}

}  // namespace

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Permute& permute) {
  if (permute.keeps_rows) return within_rows(d, node);
  return node.rank() == 0 ? d.as_whole(node) : Permutation(d, node).write();
}

}  // namespace keel::detail::distribute
