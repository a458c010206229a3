// What scalar code needs on every target, beyond what C and the target's own prelude have.

// NaN wins, and -0 is below +0. The two choices differ only for those, and a bitwise operation then settles it. Each is
// one instruction on x86.
#define DEFINE_ORDER(T, U)                                                                         \
  DEVICE T minimum_##T(T a, T b) { return as_##T(as_##U(a < b ? a : b) | as_##U(b < a ? b : a)); } \
  DEVICE T maximum_##T(T a, T b) { return -minimum_##T(-a, -b); }

#ifndef HAS_ORDER_F32
DEFINE_ORDER(f32, u32)
#endif
#ifndef NO_DOUBLES
DEFINE_ORDER(f64, u64)
#endif

// The commonest cast that saturates, as in finding a bin. A target may have one instruction for it.
#ifndef truncate_to_i32
DEVICE i32 truncate_to_i32(f32 x) {
  return x >= 0x1p31f ? 0x7fffffff : x > -0x1p31f ? (i32)x : x != x ? 0 : -0x7fffffff - 1;
}
#endif

#ifndef SINE_AND_COSINE
#define SINE_AND_COSINE(x, sine, cosine) (sine = sin(x), cosine = cos(x))
#endif

#ifndef HAS_NOT_NEGATIVE
#define not_negative(x) ((x) > 0 ? (x) : 0)
#endif

// 16-bit floats are kept as their bits, and computed with as f32. A target may have instructions to convert them.
typedef u16 f16;
typedef u16 bf16;

DEVICE f32 from_bf16(bf16 x) { return as_f32((u32)x << 16); }
DEVICE bf16 to_bf16(f32 x) { return (bf16)(x != x ? 0x7fc0u : (as_u32(x) + 0x7fffu + (as_u32(x) >> 16 & 1)) >> 16); }

#ifndef CONVERTS_F16
DEVICE f32 from_f16(f16 x) {
  const u32 size = x & 0x7fffu;
  const u32 subnormal = as_u32((f32)(i32)size * 0x1p-24f);
  const u32 normal = (size << 13) + (size < 0x7c00u ? 0x38000000u : 0x70000000u);
  return as_f32((x & 0x8000u) << 16 | (size < 0x400u ? subnormal : normal));
}

DEVICE f16 to_f16(f32 x) {
  const u32 size = as_u32(x) & 0x7fffffffu;
  const u32 subnormal = as_u32(as_f32(size) + 0.5f) & 0x7ffu;  // The last place of 0.5 is that of a subnormal f16.
  const u32 normal = (size - 0x38000000u + 0xfffu + (size >> 13 & 1)) >> 13;
  const u32 finite = size < 0x38800000u ? subnormal : normal;
  return (f16)((as_u32(x) >> 16 & 0x8000u) | (size < 0x47800000u ? finite : size > 0x7f800000u ? 0x7e00u : 0x7c00u));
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

// A nested fold takes a stretch of its elements at a time. Those of about the square root of the length round the
// least.
DEVICE i64 stretch_of(i64 length) { return length < (1 << 20) ? 1024 : (i64)1 << (64 - (int)clz((u64)length)) / 2; }

DEVICE int stretch_count(i64 left, i64 stretch) { return (int)(left < stretch ? left : stretch); }
