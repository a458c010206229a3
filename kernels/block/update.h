// Combining a value into a target, by atomic operations on single fields, and the bins in shared memory that stand in
// for targets while a group works.
//
// FOR_EACH_FIELD(X) gives X(field, type, target array, how to update it, operation, type of a bin, neutral, permute).

#define NATIVE(space, T, place, op, field, value) ATOMIC(op, T, space, place, value.field)

// A sum of `f32`s. Its bins are `f64`. Where it updates a target, `target` and `residuals` must be in scope.
#define SUM(space, T, place, op, field, value) SUM_IN_##space(T, place, field, value)
#define SUM_IN_SHARED(T, place, field, value) ATOMIC(add, T, SHARED, place, value.field)
#define SUM_IN_GLOBAL(T, place, field, value) \
  add_to_target(place, value.field, residuals, target* FLOAT_SUMS + sum_of_##field)

#if FLOAT_SUMS
#define NUMBER_SUM(field, array, number) sum_of_##field = number,
enum { FOR_EACH_SUM(NUMBER_SUM) };

DEVICE void add_to_target(GLOBAL f32* place, f32 term, Residuals residuals, i64 sum) {
  if (residuals.words) {
    keep_rounding_error(place, fetch_add(place, term), term, residuals, sum);
  } else {
    ATOMIC(add, f32, GLOBAL, place, term);  // It need not wait for the old value.
  }
}
#endif

// Compare-and-swap on the aligned word that holds the field. It ends early if there is nothing to change.
#define SWAP(Word, space, T, place, field, value)                                                 \
  {                                                                                               \
    const int byte = (int)((u64)(place) % sizeof(Word));                                          \
    space Word* const word = (space Word*)((space u8*)(place)-byte);                              \
    union {                                                                                       \
      Word word;                                                                                  \
      T fields[sizeof(Word) / sizeof(T)];                                                         \
    } bits;                                                                                       \
    for (Word seen = *(volatile space Word*)word, expected = ~seen; seen != expected;) {          \
      bits.word = expected = seen;                                                                \
      Value old = value;                                                                          \
      old.field = bits.fields[byte / sizeof(T)];                                                  \
      bits.fields[byte / sizeof(T)] = combine(args, old, value).field;                            \
      if (bits.word != expected) seen = COMPARE_AND_SWAP(Word, space, word, expected, bits.word); \
    }                                                                                             \
  }
#define SWAP_32(space, T, place, op, field, value) SWAP(u32, space, T, place, field, value)
#define SWAP_64(space, T, place, op, field, value) SWAP(u64, space, T, place, field, value)

#if PRIVATE_BINS
#define DECLARE_BINS(field, T, array, HOW, op, Bin, neutral, permute) Bin field[PRIVATE_BINS];
typedef struct {
  FOR_EACH_FIELD(DECLARE_BINS)
} Bins;
#else
typedef int Bins;
#endif

// As bits, near enough: +0 is not the neutral -0 of a floating sum.
#define differs(T, a, b) ((a) != (b) || ((T)0.5f != 0 && 1 / (f32)(a) != 1 / (f32)(b)))
