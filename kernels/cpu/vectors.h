// The processor's widest vector of SUM, and moving the first lanes of one without touching the memory after them.

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTOR_REGISTERS 32
#else
#define VECTOR_REGISTERS 16
#endif

typedef SUM Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(SUM)), may_alias));
constexpr int lanes = VECTOR_BYTES / sizeof(SUM);

// The masks count words of 32 bits.
typedef f32 Words __attribute__((vector_size(VECTOR_BYTES)));
constexpr int lane_words = sizeof(SUM) / 4;

#if defined(__AVX512F__)
typedef u16 Mask;
DEVICE Mask first_lanes(i64 count) { return (Mask)((1u << count * lane_words) - 1); }
DEVICE Vector load_lanes(const SUM* from, Mask mask) {
  return (Vector)__builtin_ia32_loadups512_mask((const f32*)from, Words{}, mask);
}
DEVICE void store_lanes(SUM* to, Vector x, Mask mask) { __builtin_ia32_storeups512_mask((f32*)to, (Words)x, mask); }
#elif defined(__AVX__)
typedef i32 Mask __attribute__((vector_size(VECTOR_BYTES)));
DEVICE Mask first_lanes(i64 count) { return Mask{0, 1, 2, 3, 4, 5, 6, 7} < (i32)count * lane_words; }
DEVICE Vector load_lanes(const SUM* from, Mask mask) {
  return (Vector)__builtin_ia32_maskloadps256((const Words*)from, mask);
}
DEVICE void store_lanes(SUM* to, Vector x, Mask mask) { __builtin_ia32_maskstoreps256((Words*)to, mask, (Words)x); }
#else
typedef i64 Mask;
DEVICE Mask first_lanes(i64 count) { return count; }
DEVICE Vector load_lanes(const SUM* from, Mask count) {
  Vector x = {};
  for (int j = 0; j < lanes; ++j) x[j] = j < count ? from[j] : 0;
  return x;
}
DEVICE void store_lanes(SUM* to, Vector x, Mask count) {
  for (int j = 0; j < lanes; ++j) {
    if (j < count) to[j] = x[j];
  }
}
#endif
