// Permute into few places: each chunk of the elements fills its own copy, and the copies are merged in order.
//
// A copy starts as the operator's neutral value if it has a known one. If not, a flag says which places are in use.
// Where each element adds 1 to one integer, COUNTS is set, and a copy has 32-bit counters. Skipped elements
// are counted too, in the spare bin before the copy, which saves a branch.

// A `Bin` is a `Value` with those counters, or with `f64` for sums of `f32`s.
template <class To, class From>
DEVICE To convert(From from) {
  To to;
#define CONVERT(field) to.field = from.field;
  FOR_EACH_FIELD(CONVERT)
  return to;
}

DEVICE void update_bin(const Args* args, Bin* bin, Value value) {
  Bin next = convert<Bin>(combine(args, convert<Value>(*bin), value));
#define ADD(field, array, number) next.field = bin->field + value.field;
  FOR_EACH_SUM(ADD)
  *bin = next;
}

struct PrivateJob {
  i64 size, chunks, chunk_length, places, pitch, places_per_task;
  Bin* bins;  // [chunks, pitch]
  u8* used;   // The same.

  INLINE Bin* copy(i64 chunk) const { return bins + chunk * pitch + MARGIN; }
};

KERNEL fill_copies(const u64* words, i64 task) {
  BEGIN_TASK(PrivateJob);
  Bin* const copy = job.copy(task);
  const Range range = piece(task, job.chunk_length, job.size);
#if COUNTS
  __builtin_memset(copy, 0, job.places * sizeof(Bin));
  for_each_element<true>(args, range, [&](i64 target, Value) { ++copy[target].field0; });
#elif defined(NEUTRAL)
  for (i64 place = 0; place < job.places; ++place) copy[place] = convert<Bin>(NEUTRAL);
  for_each_element(args, range, [&](i64 target, Value value) { update_bin(args, copy + target, value); });
#else
  u8* const used = job.used + task * job.pitch;
  __builtin_memset(used, 0, job.places);
  for_each_element(args, range, [&](i64 target, Value value) {
    used[target] ? update_bin(args, copy + target, value) : void(copy[target] = convert<Bin>(value));
    used[target] = true;
  });
#endif
}

KERNEL merge_copies(const u64* words, i64 task) {
  BEGIN_TASK(PrivateJob);
  const Args own = *args;
  const Range places = piece(task, job.places_per_task, job.places);
  for (i64 chunk = 0; chunk < job.chunks; ++chunk) {
    INDEPENDENT for (i64 place = places.begin; place < places.end; ++place) {
#ifndef NEUTRAL
      if (!job.used[chunk * job.pitch + place]) continue;
#endif
      update_target(&own, place, convert<Value>(job.copy(chunk)[place]));
    }
  }
}
