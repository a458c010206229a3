// What scalar code needs on every target, beyond what C and the target's own prelude have.

// NaN wins, and -0 is below +0. Equal numbers differ at most in the sign of a zero, which a bitwise operation settles.
#define DEFINE_ORDER(T, U)                                                                                       \
  DEVICE T minimum_##T(T a, T b) { return a == b ? as_##T(as_##U(a) | as_##U(b)) : (a < b) | (a != a) ? a : b; } \
  DEVICE T maximum_##T(T a, T b) { return a == b ? as_##T(as_##U(a) & as_##U(b)) : (a > b) | (a != a) ? a : b; }

DEFINE_ORDER(f32, u32)
#ifndef NO_DOUBLES
DEFINE_ORDER(f64, u64)
#endif

// The commonest cast that saturates, as in finding a bin. A target may have one instruction for it.
#ifndef truncate_to_i32
DEVICE i32 truncate_to_i32(f32 x) {
  return x >= 0x1p31f ? 0x7fffffff : x > -0x1p31f ? (i32)x : x != x ? 0 : -0x7fffffff - 1;
}
#endif

// An index is nearly always within one period of the array, which spares the division.
DEVICE i64 wrap_index(i64 i, i64 period) {
  if (period == 0) return 0;
  const i64 near = i < 0 ? i + period : i >= period ? i - period : i;
  if ((u64)near < (u64)period) return near;
  const i64 rest = i % period;
  return rest < 0 ? rest + period : rest;
}

DEVICE i64 mirror_index(i64 i, i64 extent) {
  const i64 place = wrap_index(i, 2 * extent - 2);
  return place < extent ? place : 2 * extent - 2 - place;
}
