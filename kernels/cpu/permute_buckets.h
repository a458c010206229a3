// Permute into many places, at a cost that does not depend on how many. It takes the elements a batch at a time.
//
//   fill_buckets    sorts each chunk of the batch, stably, by which of BUCKETS sets of the places its elements go to
//   empty_buckets   takes one such set, which no other task touches, through all the chunks in order
//
// Neighbours with one target are combined at once, so that a popular place does not leave all the work to one task.

// The most neighbours that make one item. A longer sum of `f32`s would round too much.
#define MAX_JOINED 256

struct Item {
  i64 target;
  Value value;
};

// Stretches of places are dealt out by a hash, so that a popular region is spread over all tasks.
DEVICE int bucket_of(i64 target) { return (int)(((u64)target / 256 * 0x9e3779b97f4a7c15 >> 32) * BUCKETS >> 32); }

struct Items {
  const Item *begin, *end;
};

struct BucketsJob {
  i64 first, size;
  Item* items;  // [chunks, CHUNK]
  i32* starts;  // [chunks, BUCKETS + 1]
  Residuals residuals;

  // There are none beyond the last chunk.
  INLINE Items items_of(i64 chunk, i64 bucket) const {
    if (chunk * CHUNK >= size) return {};
    const i32* const bounds = starts + chunk * (BUCKETS + 1) + bucket;
    return {items + chunk * CHUNK + bounds[0], items + chunk * CHUNK + bounds[1]};
  }
};

KERNEL fill_buckets(const u64* words, i64 task) {
  BEGIN_TASK(BucketsJob);
  const Range range = piece(task, CHUNK, job.size);
  Item items[CHUNK];
  i32 count = 0, joined = 0;
  i32 next[BUCKETS] = {};
  for_each_element(args, {job.first + range.begin, job.first + range.end}, [&](i64 target, Value value) {
    if (count > 0 && items[count - 1].target == target && ++joined % MAX_JOINED != 0) {
      items[count - 1].value = combine(args, items[count - 1].value, value);
    } else {
      items[count++] = {target, value};
      ++next[bucket_of(target)];
    }
  });

  i32* const starts = job.starts + task * (BUCKETS + 1);
  starts[0] = 0;
  for (int bucket = 0; bucket < BUCKETS; ++bucket) {
    starts[bucket + 1] = starts[bucket] + next[bucket];
    next[bucket] = starts[bucket];
  }
  Item* const sorted = job.items + task * CHUNK;
  for (i32 k = 0; k < count; ++k) sorted[next[bucket_of(items[k].target)]++] = items[k];
}

// The processor foresees neither the short runs of items nor their targets. So the items are fetched two chunks ahead,
// and the targets one chunk ahead, one for each update.
KERNEL empty_buckets(const u64* words, i64 bucket) {
  BEGIN_TASK(BucketsJob);
  const Args own = *args;
  for (i64 chunk = 0; chunk * CHUNK < job.size; ++chunk) {
    const Items now = job.items_of(chunk, bucket), later = job.items_of(chunk + 2, bucket);
    Items next = job.items_of(chunk + 1, bucket);
    prefetch<false>(later.begin, 0, later.end - later.begin);
    for (const Item* item = now.begin; item != now.end; ++item) {
      if (next.begin != next.end) fetch_target(&own, next.begin++->target);
      update_target(&own, item->target, item->value, job.residuals);
    }
  }
}
