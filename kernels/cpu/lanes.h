// The loops of a tile program on a core, which runs TILE_LANES rows side by side in the lanes of its vectors.

#define FOR_EACH_LANE ROLLED INDEPENDENT for (i64 lane = 0; lane < TILE_LANES; ++lane)

#define FOR_EACH_ROW ROLLED for (i64 lane = 0; lane < TILE_LANES; ++lane)

// Compilers turn this into shuffles of whole vectors.
template <class T>
DEVICE void interleave_halves(T* __restrict to, const T* __restrict from) {
  for (int k = 0; k < 128; ++k) to[2 * k] = from[k], to[2 * k + 1] = from[k + 128];
}

// Of 16 by 16 elements. Each interleaving turns the bits of an element's place by one.
template <class T>
ROUTINE void transpose_block(T* to, const T* from) {
  alignas(64) T first[256], second[256];
  interleave_halves(first, from);
  interleave_halves(second, first);
  interleave_halves(first, second);
  interleave_halves(to, first);
}

// The places `first` and `second` of each comparison in Batcher's merge exchange (Knuth, algorithm 5.2.2M).
#define FOR_EACH_EXCHANGE(size)                                                              \
  for (i64 top = size > 1 ? (i64)1 << (63 - clz((u64)size - 1)) : 0, p = top; p > 0; p /= 2) \
    for (i64 q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p)                         \
      for (i64 first = r, second; (second = first + d) < size; first += ((first + 1) & (p - 1)) == 0 ? p + 1 : 1)
