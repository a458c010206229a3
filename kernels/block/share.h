// What lets the threads of a group share a nested fold. They all run the same element, so all reach each barrier.
//
// `words` has a place for each thread.

// Threads take elements in turn if the operator commutes, which coalesces their loads, and else a range each.
DEVICE Share thread_share(i64 length, bool commutes) {
  const i64 each = commutes || length <= 0 ? 1 : (length + THREADS - 1) / THREADS;
  const i64 holders = (length + each - 1) / each;
  Share share = whole_share(length / THREADS);
  share.begin = thread_id() * each;
  share.end = commutes || share.begin + each > length ? length : share.begin + each;
  share.step = commutes ? THREADS : 1;
  share.stretch *= share.step;
  share.holders = (int)(holders < THREADS ? holders : THREADS);
  return share;
}

// Whether this thread combines its total with that of the thread `gap` after it.
DEVICE bool takes_from(Share share, int gap) {
  return (thread_id() & (2 * gap - 1)) == 0 && thread_id() + gap < share.holders;
}

// Offers `word`, and gives what thread `from` offered.
DEVICE u64 trade(SHARED u64* words, u64 word, int from) {
  group_barrier();
  words[thread_id()] = word;
  group_barrier();
  return words[from & (THREADS - 1)];
}

// A failure travels with the totals, as its tag and the thread that has its values.
DEVICE void take_failure(SHARED u64* words, int gap, bool takes, int* tag, int* culprit) {
  const u64 theirs = trade(words, (u64)*culprit << 32 | (u32)*tag, thread_id() + gap);
  if (!takes || *tag != 0 || (u32)theirs == 0) return;
  *tag = (int)(u32)theirs;
  *culprit = (int)(theirs >> 32);
}

DEVICE void spread_failure(SHARED u64* words, int* tag, int* culprit) {
  const u64 first = trade(words, (u64)*culprit << 32 | (u32)*tag, 0);
  *tag = (int)(u32)first;
  *culprit = (int)(first >> 32);
}
