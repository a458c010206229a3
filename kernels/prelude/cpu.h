// A CPU, as generated code expects a target to look, in C++ that includes no header.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define INLINE inline __attribute__((always_inline))
#define DEVICE static INLINE
// For a loop that is compiled once, however many places use it.
#define ROUTINE static __attribute__((noinline))
#define KERNEL extern "C" __attribute__((visibility("default"))) void
#define GLOBAL
#define LOAD(from) (*(from))
#define COMPARE_AND_SWAP(Word, space, place, expected, wanted) __sync_val_compare_and_swap(place, expected, wanted)

// These need not be atomic, since each target of a permute belongs to one task.
DEVICE f32 exchange(f32* place, f32 x) {
  const f32 old = *place;
  *place = x;
  return old;
}
DEVICE f32 fetch_add(f32* place, f32 x) { return exchange(place, *place + x); }

// Goes before a loop in which no round reads what another writes. Clang before 13 took that as leave to drop the
// guards of loads.
#if !defined(__clang__)
#define INDEPENDENT _Pragma("GCC ivdep")
#elif __clang_major__ >= 13
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT
#endif

// The processor overlaps the rounds of a nested fold by itself.
#define UNROLL_SOME

// Unrolled first, g++ would leave a short loop scalar.
#define ROLLED _Pragma("GCC unroll 1")
#define FOR_EACH_PART(count) ROLLED INDEPENDENT for (i64 part = 0; part < count; ++part)

// Goes inside a loop whose vector form would not repay the time to compile it.
#define STAY_SCALAR() __asm__ volatile("")

template <class To, class From>
DEVICE To bits_as(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

DEVICE f32 as_f32(u32 bits) { return bits_as<f32>(bits); }
DEVICE u32 as_u32(f32 x) { return bits_as<u32>(x); }
DEVICE f64 as_f64(u64 bits) { return bits_as<f64>(bits); }
DEVICE u64 as_u64(f64 x) { return bits_as<u64>(x); }

DEVICE int popcount(u32 x) { return __builtin_popcount(x); }
DEVICE int popcount(u64 x) { return __builtin_popcountll(x); }
DEVICE int clz(u32 x) { return x == 0 ? 32 : __builtin_clz(x); }
DEVICE int clz(u64 x) { return x == 0 ? 64 : __builtin_clzll(x); }
DEVICE i64 mul_hi(i64 a, i64 b) { return (i64)((__int128)a * b >> 64); }
DEVICE u64 mul_hi(u64 a, u64 b) { return (u64)((unsigned __int128)a * b >> 64); }

template <class Narrow>
DEVICE Narrow mul_hi(Narrow a, Narrow b) {
  return (Narrow)((u64)a * (u64)b >> (8 * sizeof(Narrow)));
}

// Without branches, which g++ would turn into code that it cannot vectorise.
#define truncate_to_i32 truncate_to_i32
DEVICE i32 truncate_to_i32(f32 x) {
  const u32 beyond = -(u32)(x >= 0x1p31f);
  const u32 fits = -(u32)(__builtin_fabsf(x) < 0x1p31f);
  return (i32)as_f32(as_u32(x) & fits) | (beyond >> 1) | (u32)(x <= -0x1p31f) << 31;
}

// The functions whose results IEEE 754 fixes. cpu/math.h has the others.
#define EXACT_1(name)                                       \
  DEVICE f32 name(f32 x) { return __builtin_##name##f(x); } \
  DEVICE f64 name(f64 x) { return __builtin_##name(x); }
#define EXACT_2(name)                                                 \
  DEVICE f32 name(f32 x, f32 y) { return __builtin_##name##f(x, y); } \
  DEVICE f64 name(f64 x, f64 y) { return __builtin_##name(x, y); }

EXACT_1(fabs)
EXACT_1(sqrt)
EXACT_1(floor)
EXACT_1(ceil)
EXACT_1(trunc)
EXACT_1(round)
EXACT_1(rint)
EXACT_2(fmod)
EXACT_2(copysign)

DEVICE f32 fma(f32 x, f32 y, f32 z) { return __builtin_fmaf(x, y, z); }
DEVICE f64 fma(f64 x, f64 y, f64 z) { return __builtin_fma(x, y, z); }
DEVICE f32 rsqrt(f32 x) { return 1 / sqrt(x); }
DEVICE f64 rsqrt(f64 x) { return 1 / sqrt(x); }

// The plain lgamma writes its sign to a global variable.
extern "C" f32 lgammaf_r(f32, int*);
extern "C" f64 lgamma_r(f64, int*);
DEVICE f32 lgamma(f32 x, int sign = 0) { return lgammaf_r(x, &sign); }
DEVICE f64 lgamma(f64 x, int sign = 0) { return lgamma_r(x, &sign); }

DEVICE i64 min_of(i64 a, i64 b) { return a < b ? a : b; }
DEVICE i64 max_of(i64 a, i64 b) { return a > b ? a : b; }
DEVICE i64 divide_up(i64 n, i64 d) { return (n + d - 1) / d; }

// Asks for elements to be brought into the first-level cache. They need not exist.
template <bool Writes, class T>
DEVICE void prefetch(const T* array, i64 first, i64 count) {
  const u64 start = (u64)array + (u64)first * sizeof(T);
  for (u64 byte = 0; byte < count * sizeof(T); byte += 64) __builtin_prefetch((const void*)(start + byte), Writes, 3);
}

// An element of an index space.
template <int Rank>
struct Position {
  i64 flat;
  i64 coordinates[Rank];
};
