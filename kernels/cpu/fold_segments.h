// Fold of segments, balanced whatever their lengths, after Merrill and Garland's merge-based sparse product (2016).
//
// A row's elements and the ends of its segments are merged into one sequence of steps, in which the end of segment s
// has position offset(s + 1) + s. Every tile takes the same number of steps.
//
//   check_offsets   must have passed before the others run
//   fold_segments   folds all that lies within a tile, and stores the parts of segments that cross its edges
//   join_segments   finishes those

struct OffsetsJob {
  i64 offsets, per_task;
};

KERNEL check_offsets(const u64* words, i64 task) {
  BEGIN_TASK(OffsetsJob);
  const Range range = piece(task, job.per_task, job.offsets);
  run<CheckOffset>(args, range.begin, range.size());
}

struct SegmentsJob {
  i64 rows, length, segments, tiles, steps, per_task;
  Value *heads, *tails;  // For each tile, its part of the segments that are open at its start and at its end.
};

// A place in the sequence: how many segments have ended before it, and how many elements.
struct Split {
  i64 segment, element;
};

ROUTINE Split split_before(const Args* args, const SegmentsJob& job, i64 tile) {
  if (tile == job.tiles) return {job.segments, job.length};
  const i64 position = tile * job.steps;
  i64 low = 0;
  for (i64 high = min_of(job.segments, position); low < high;) {
    const i64 middle = low + (high - low) / 2;
    if (offset_at(args, middle + 1) + middle < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {low, position - low};
}

// Folds consecutive runs of a range of elements, which it produces a block at a time.
class Reader {
 public:
  INLINE Reader(const Args* args, Range range) : args_(args), at_(range.begin), end_(range.end), loaded_{at_, at_} {}

  INLINE bool is_before(i64 end) const { return at_ < end; }

  // Of at least one element.
  INLINE Value fold_until(i64 end) {
    Value total = {};
    for (const i64 begin = at_; at_ < end;) {
      if (at_ == loaded_.end) {
        loaded_ = {at_, min_of(at_ + BLOCK, end_)};
        produce(args_, at_, loaded_.size(), &block_);
      }
      const i64 count = min_of(end, loaded_.end) - at_;
      const Value part = fold_block(args_, Values(&block_, at_ - loaded_.begin), count);
      total = at_ == begin ? part : combine(args_, total, part);
      at_ += count;
    }
    return total;
  }

 private:
  Block block_;
  const Args* args_;
  i64 at_, end_;
  Range loaded_;
};

KERNEL fold_segments(const u64* words, i64 task) {
  BEGIN_TASK(SegmentsJob);
  const Range units = piece(task, job.per_task, job.rows * job.tiles);
  for (i64 unit = units.begin; unit < units.end; ++unit) {
    const i64 row = unit / job.tiles;
    const i64 base = row * job.length;
    const Split from = split_before(args, job, unit % job.tiles);
    const Split to = split_before(args, job, unit % job.tiles + 1);
    const bool has_head = from.segment < to.segment && offset_at(args, from.segment) < from.element;

    Reader reader(args, {base + from.element, base + to.element});
    Results results(args, row * job.segments + from.segment + has_head);
    for (i64 segment = from.segment; segment <= to.segment; ++segment) {
      const bool is_tail = segment == to.segment;
      const i64 end = base + (is_tail ? to.element : offset_at(args, segment + 1));
      const bool any = reader.is_before(end);
      const Value total = reader.fold_until(end);
      if (is_tail) {
        if (any) job.tails[unit] = total;
      } else if (has_head && segment == from.segment) {
        job.heads[unit] = total;
      } else {
        results.add(total, any);
      }
    }
  }
}

KERNEL join_segments(const u64* words, i64 task) {
  BEGIN_TASK(SegmentsJob);
  const Range units = piece(task, job.per_task, job.rows * job.tiles);
  for (i64 unit = units.begin; unit < units.end; ++unit) {
    const i64 tile = unit % job.tiles;
    const Split from = split_before(args, job, tile);
    const i64 begin = offset_at(args, from.segment);
    const i64 end = offset_at(args, from.segment + 1);
    if (begin == from.element || end + from.segment >= (tile + 1) * job.steps) continue;

    const i64 earlier = tile - (begin + from.segment) / job.steps;
    fold_into_first_row(args, job.tails + unit - earlier, earlier, 1, 1);
    const Value tails = job.tails[unit - earlier];
    Results(args, unit / job.tiles * job.segments + from.segment)
        .add(end > from.element ? combine(args, tails, job.heads[unit]) : tails);
  }
}
