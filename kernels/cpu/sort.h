// One round of a stable radix sort, on the digit at `shift`.
//
//   count_digits   counts the digits of each chunk
//   place_digits   turns the counts into the places where each chunk's keys with each digit start
//   move_keys      moves them there

struct SortJob {
  i64 size, chunks, chunk_length, shift;
  i64* counts;  // [chunks, DIGITS]
  const Key* from;
  const Payload* payload_from;
  Key* to;
  Payload* payload_to;
};

KERNEL count_digits(const u64* words, i64 task) {
  BEGIN_TASK(SortJob);
  const Range range = piece(task, job.chunk_length, job.size);
  i64 seen[DIGITS] = {};
  for (i64 i = range.begin; i < range.end; ++i) ++seen[digit_of(job.from[i], job.shift)];
  __builtin_memcpy(job.counts + task * DIGITS, seen, sizeof seen);
}

KERNEL place_digits(const u64* words, i64 task) {
  BEGIN_TASK(SortJob);
  i64 place = 0;
  for (int digit = 0; digit < DIGITS; ++digit) {
    for (i64 chunk = 0; chunk < job.chunks; ++chunk) {
      const i64 count = job.counts[chunk * DIGITS + digit];
      job.counts[chunk * DIGITS + digit] = place;
      place += count;
    }
  }
}

KERNEL move_keys(const u64* words, i64 task) {
  BEGIN_TASK(SortJob);
  const Range range = piece(task, job.chunk_length, job.size);
  i64 next[DIGITS];
  __builtin_memcpy(next, job.counts + task * DIGITS, sizeof next);
  for (i64 i = range.begin; i < range.end; ++i) {
    const Key key = job.from[i];
    const i64 place = next[digit_of(key, job.shift)]++;
    job.to[place] = key;
    if (PAYLOAD_BYTES > 0) job.payload_to[place] = job.payload_from[i];
  }
}
