// Folds and scans along the first axis. Each rank folds its part of the line that goes on beyond its block, and all
// combine those partial results in the order of the ranks.
#include "ir/segments.hpp"
#include "transform/distribute/monoid.hpp"

namespace keel::detail::distribute {
namespace {

/// The segments that touch a block. Those from `first` below `open` end in it, and `open` goes on, or is past the last.
struct Segments {
  Segments(Distributor& d, const ir::Node& node, Rows block, bool allows_empty)
      : offsets(d.whole(Refs{ir::segments(node)})[0]) {
    RankGraph& out = d.out;
    const Ref places = out.shape_of(offsets)[0];
    const Refs tokens = out.map(
        {places}, {}, {offsets, places, d.total_of(d.old[node.inputs()[0]])}, [&](ir::Builder& b, const Scalars& in) {
          const ir::Ids given = ids_of(
              b, Scalars{in[0], in[1][max(in[0] - 1, 0)].as(Type::i64), in[1][in[0]].as(Type::i64), in[2] - 1, in[3]});
          return Scalars{
              {b, ir::check_offset(b, given[0], given[1], given[2], given[3], given[4], allows_empty, node.source)}};
        });
    ir::Builder both;
    const Id all = both.apply(Op::bit_and, both.parameters(std::vector(2, Type::boolean)));
    const Ref are_valid = out.add(ir::Fold{{.combine = std::move(both).finish({all}), .end_axis = 1}}, {Type::boolean},
                                  {.inputs = tokens})[0];

    const Refs found =
        out.map({}, {}, {offsets, places, block.first, block.count, out.rank, are_valid},
                [](ir::Builder& /*b*/, const Scalars& in) {
                  const auto ended_by = [&](const Scalar& place) {
                    return search(in[1] - 1, [&](const Scalar& s) { return in[0][s + 1].as(Type::i64) <= place; });
                  };
                  const Scalar begin = select(equal(in[4], 0), 0, ended_by(in[2])),
                               end = apply(Op::guard, in[5], ended_by(in[2] + in[3]));
                  const auto within = [&](const Scalar& s) {
                    return clamp(in[0][min(s, in[1] - 1)].as(Type::i64) - in[2], 0, in[3]);
                  };
                  return Scalars{begin, end, end - begin, within(begin + 1), within(end)};
                });
    std::tie(first, open, ended, head_end, tail_start) = std::tie(found[0], found[1], found[2], found[3], found[4]);
    count = out.compute({ended}, [](const Scalars& in) { return Scalars{in[0] + 1}; })[0];
    const Refs cuts = out.compute({ended}, [](const Scalars& in) { return Scalars{in[0] + 2}; });
    local =
        out.map(cuts, {}, {offsets, first, open, block.first, block.count}, [](ir::Builder& /*b*/, const Scalars& in) {
          const Scalar s = in[2] + in[0];
          return Scalars{select(s <= in[3], clamp(in[1][min(s, in[3])].as(Type::i64) - in[4], 0, in[5]), in[5])};
        })[0];
  }

  Ref offsets, first, open, ended, count;
  Ref head_end, tail_start;  // Within the block, of `first` and of `open`.
  Ref local;                 // Offsets that cut the block into `count` segments.
};

Scalar is_earlier(const Scalar& rank, const Scalar& key, const Scalar& own_rank, const Scalar& own_key) {
  return (rank < own_rank) & equal(key, own_key);
}

Scalar is_later(const Scalar& rank, const Scalar& key, const Scalar& own_rank, const Scalar& own_key) {
  return (own_rank < rank) & equal(key, own_key);
}

Refs initial_of(Distributor& d, const ir::Node& node) { return d.whole(ir::initial(node)); }

/// Takes `count` numbers off the front.
std::span<const Scalar> take(std::span<const Scalar>& in, std::size_t count) {
  return std::exchange(in, in.subspan(count)).first(count);
}

/// The fold of local arrays along their first `axes`, as an element of the monoid.
Refs partial_of(Distributor& d, const ir::Node& node, const Monoid& monoid, const Refs& arrays, Id axes) {
  const Refs shape = d.out.shape_of(arrays[0]), rest = joined(std::span(shape).subspan(axes));
  const ir::Fold fold{{.combine = ir::combining_of(node.operation)->combine, .end_axis = axes}};
  const Refs totals = d.out.add(fold, node.types, {arrays, {}, monoid.captures(), rest});
  return d.out.map(
      rest, totals, {d.out.product(std::span(shape).first(axes))}, [&](ir::Builder& /*b*/, const Scalars& in) {
        return monoid.only_if(0 < in.back(), monoid.lifted(std::span(in).subspan(rest.size(), totals.size())));
      });
}

/// Each segment's result lies with its last element.
Placeds fold_segments(Distributor& d, const ir::Node& node, const ir::Fold& fold, Rows block) {
  RankGraph& out = d.out;
  const Monoid monoid(d, node);
  const Segments segments(d, node, block, fold.has_initial);
  const Refs totals =
      out.add(ir::Fold{{monoid.combine(), 0, 1, true, true}}, monoid.types(),
              {monoid.lifted(d.rows_of(node.inputs(), block)), joined(monoid.nothing(), Refs{segments.local}),
               monoid.captures(), Refs{segments.count}});
  const Refs tail = out.map({}, {}, joined(Refs{segments.ended}, totals), [](ir::Builder& /*b*/, const Scalars& in) {
    return collect(std::span(in).subspan(1), [&](const Scalar& field) { return field[in[0]]; });
  });
  const Refs carry = monoid.fold_ranks(tail, is_earlier, segments.open, segments.first);
  const Refs initial = initial_of(d, node);
  const auto finish = [&](ir::Builder& /*b*/, const Scalars& in) {
    std::span rest = std::span(in).subspan(1);
    const std::span own = take(rest, totals.size()), earlier = take(rest, totals.size()),
                    start = take(rest, initial.size());
    const Scalars total = branch(
        equal(in[0], 0), [&] { return monoid.join(earlier, own, in); }, [&] { return joined(own); });
    return monoid.lowered(start.empty() ? total : monoid.join(monoid.lifted(start), total, in));
  };
  return placed_as(out.map({segments.ended}, out.slice(totals, out.integer(0), segments.ended),
                           joined(carry, initial, monoid.captures()), finish),
                   Rows{segments.first, segments.ended});
}

/// What comes before a block in the order of a scan's walk, within the line or segment that the walk enters it in.
Refs carry_into(Distributor& d, const ir::Node& node, const Monoid& monoid, const Refs& arrays,
                const std::optional<Segments>& segments) {
  RankGraph& out = d.out;
  const bool from_right = node.as<ir::Scan>()->from_right;
  const Monoid::Test precedes = from_right ? is_later : is_earlier;
  if (!segments) return monoid.fold_ranks(partial_of(d, node, monoid, arrays, 1), precedes, out.rank, out.rank);
  const Ref tail_length = out.compute({out.shape_of(arrays[0])[0], segments->tail_start},
                                      [](const Scalars& in) { return Scalars{in[0] - in[1]}; })[0];
  if (!from_right) {
    const Refs tail = partial_of(d, node, monoid, out.slice(arrays, segments->tail_start, tail_length), 1);
    return monoid.fold_ranks(tail, precedes, segments->open, segments->first);
  }
  const Ref last = out.compute({tail_length, segments->open},
                               [](const Scalars& in) { return Scalars{select(0 < in[0], in[1], -1)}; })[0];
  return monoid.fold_ranks(partial_of(d, node, monoid, out.slice(arrays, out.integer(0), segments->head_end), 1),
                           precedes, segments->first, last);
}

}  // namespace

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Fold& fold) {
  if (fold.first_axis > 0) return row_by_row(d, node);
  const Rows block = d.block_for(node.inputs(), d.old[node.inputs()[0]]);
  if (fold.segmented) return fold_segments(d, node, fold, block);

  const Monoid monoid(d, node);
  const Refs partial = partial_of(d, node, monoid, d.rows_of(node.inputs(), block), fold.end_axis);
  const Refs total = monoid.fold_ranks(partial, {}, d.out.rank, d.out.rank);
  const Refs initial = initial_of(d, node);
  return placed_as(d.out.map(
      d.whole(node.shape()), total, joined(initial, monoid.captures()), [&](ir::Builder& /*b*/, const Scalars& in) {
        std::span rest = std::span(in).subspan(node.rank());
        const std::span all = take(rest, total.size()), start = take(rest, initial.size());
        return monoid.lowered(start.empty() ? joined(all) : monoid.join(monoid.lifted(start), all, in));
      }));
}

// A block is scanned on its own, and what comes before it joins the results. Were that joined to the first element,
// small floats would be rounded one by one at the precision of a large total.
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Scan& scan) {
  if (scan.first_axis > 0) return row_by_row(d, node);
  RankGraph& out = d.out;
  const Rows block = d.block_for(node.inputs(), node);
  const Refs shape = d.shape_for(node, block), arrays = d.rows_of(node.inputs(), block), initial = initial_of(d, node);
  const Monoid monoid(d, node);
  std::optional<Segments> segments;
  if (scan.segmented) segments.emplace(d, node, block, true);
  const Refs carry = carry_into(d, node, monoid, arrays, segments);

  ir::Scan within_block = scan;
  within_block.combine = monoid.combine();
  within_block.has_initial = scan.exclusive;
  const Refs extras = joined(scan.exclusive ? monoid.nothing() : Refs{}, segments ? Refs{segments->local} : Refs{});
  const Refs scanned = out.add(within_block, monoid.types(), {monoid.lifted(arrays), extras, monoid.captures(), shape});

  // The carry reaches only the segment that the walk enters the block in.
  const Refs seam = segments ? Refs{scan.from_right ? segments->tail_start : segments->head_end} : Refs{};
  const auto finish = [&](ir::Builder& b, const Scalars& in) {
    std::span rest = std::span(in).subspan(shape.size());
    const std::span own = take(rest, scanned.size()), carried = take(rest, carry.size()),
                    start = take(rest, initial.size()), border = take(rest, seam.size());
    const auto along_walk = [&](std::span<const Scalar> earlier, std::span<const Scalar> later) {
      return scan.from_right ? monoid.join(later, earlier, in) : monoid.join(earlier, later, in);
    };
    const auto with_carry = [&] {
      const ir::Ids column = ids_of(b, std::span(in).first(shape.size()).subspan(1));
      const auto in_column = [&](const Scalar& field) { return Scalar(b, b.load(field.id(b), column)); };
      return along_walk(column.empty() ? joined(carried) : collect(carried, in_column), own);
    };
    const Scalars total = border.empty() ? with_carry()
                                         : branch(scan.from_right ? border[0] <= in[0] : in[0] < border[0], with_carry,
                                                  [&] { return joined(own); });
    return monoid.lowered(start.empty() ? total : along_walk(monoid.lifted(start), total));
  };
  return placed_as(out.map(shape, scanned, joined(carry, initial, seam, monoid.captures()), finish), block);
}

}  // namespace keel::detail::distribute
