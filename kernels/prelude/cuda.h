// CUDA, as the skeletons and generated code expect a target to look. README.md lists the names.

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

#define DEVICE static __device__ __forceinline__
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_GROUPS)
#define GLOBAL
#define SHARED
#define SHARED_VARIABLE __shared__
#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll 8")
#define UNROLL_MANY _Pragma("unroll 32")
#define NO_UNROLL _Pragma("unroll 1")
#define ALL_LANES 0xffffffffu

DEVICE int thread_id() { return (int)threadIdx.x; }
DEVICE int group_id() { return (int)(BACKWARDS ? gridDim.x - 1 - blockIdx.x : blockIdx.x); }
DEVICE int group_count() { return (int)gridDim.x; }
DEVICE void group_barrier() { __syncthreads(); }
#define REJOIN()

DEVICE u32 take_number(u32* counter) { return atomicAdd(counter, 1u); }

DEVICE f32 as_f32(u32 bits) { return __uint_as_float(bits); }
DEVICE u32 as_u32(f32 x) { return __float_as_uint(x); }
DEVICE f64 as_f64(u64 bits) { return __longlong_as_double((i64)bits); }
DEVICE u64 as_u64(f64 x) { return (u64)__double_as_longlong(x); }

#define truncate_to_i32(x) __float2int_rz(x)

#ifndef __CUDA_ARCH__
#define LARGE_SHARED_VARIABLE(T, pointer) \
  __shared__ T pointer##_itself;          \
  T* const pointer = &pointer##_itself
#define arrive take_number
#define acquire_shared(place) (*(volatile u32*)(place))
#define prefetch(place) ((void)(place))
#else
// `take_number`, ordered with the accesses before and after it. That is quicker than two fences.
DEVICE u32 arrive(u32* counter) {
  u32 number;
  asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], 1;" : "=r"(number) : "l"(counter) : "memory");
  return number;
}

// A load that later ones cannot overtake, as they can a volatile one.
DEVICE u32 acquire_shared(const u32* place) {
  u32 word;
  asm volatile("ld.acquire.cta.shared.u32 %0, [%1];" : "=r"(word) : "l"(__cvta_generic_to_shared(place)) : "memory");
  return word;
}

// Into the second-level cache.
DEVICE void prefetch(const void* place) { asm volatile("prefetch.global.L2 [%0];" : : "l"(place)); }

// Only memory that the launch asks for can be more than 48 KiB.
#define LARGE_SHARED_VARIABLE(T, pointer)     \
  extern __shared__ uint4 pointer##_itself[]; \
  T* const pointer = (T*)pointer##_itself

// For Hopper, ptxas 13.0 fuses max(min(x, c), 0) into one instruction, and then takes a comparison of the result with
// c from it the wrong way round. So it is never shown a maximum with zero.
#define HAS_NOT_NEGATIVE
DEVICE i64 not_negative(i64 x) {
  i32 sign;
  asm("shr.s32 %0, %1, 31;" : "=r"(sign) : "r"((i32)(x >> 32)));
  return x & ~(i64)sign;
}

// The same bits as `sin` and `cos` give.
#define SINE_AND_COSINE(x, sine, cosine) sincos(x, &sine, &cosine)

#if __CUDA_ARCH__ >= 800
#define HAS_ORDER_F32
DEVICE f32 minimum_f32(f32 a, f32 b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

DEVICE f32 maximum_f32(f32 a, f32 b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

#define CONVERTS_F16
DEVICE f32 from_f16(u16 x) {
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
  return wide;
}

DEVICE u16 to_f16(f32 x) {
  u16 narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
  return narrow;
}
#endif

DEVICE int popcount(u32 x) { return __popc(x); }
DEVICE int popcount(u64 x) { return __popcll(x); }
DEVICE int clz(u32 x) { return __clz((int)x); }
DEVICE int clz(u64 x) { return __clzll((i64)x); }
DEVICE i32 mul_hi(i32 a, i32 b) { return __mulhi(a, b); }
DEVICE u32 mul_hi(u32 a, u32 b) { return __umulhi(a, b); }
DEVICE i64 mul_hi(i64 a, i64 b) { return __mul64hi(a, b); }
DEVICE u64 mul_hi(u64 a, u64 b) { return __umul64hi(a, b); }

template <class Narrow>
DEVICE Narrow mul_hi(Narrow a, Narrow b) {
  return (Narrow)((i64)a * (i64)b >> (8 * sizeof(Narrow)));
}

// Inputs come through the read-only path. A map that overwrites an input loads each element before it stores it.
//
// With OVERLAPS a kernel starts before the one before it has ended (programmatic dependent launch), which hides most of
// the time that a launch takes. Its inputs then change during its life, so it may not load them as read-only.
#if OVERLAPS
#define AWAIT_INPUTS() asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")
#define LOAD(from) (*(from))
#else
#define AWAIT_INPUTS()
#define LOAD(from) __ldg(from)
#endif

#define LOAD_RUN(T, to, from, count) load_run<T>(to, from, count)
#define STORE_RUN(T, to, from, count) store_run<T>(to, from, count)
#define ALIGNED_IF(holds, T, place) ((holds) ? (T*)__builtin_assume_aligned(place, RUN * sizeof(T)) : (place))

// clang-format off
template <int Bytes> struct Vector;
template <> struct Vector<1> { typedef u8 Type; };
template <> struct Vector<2> { typedef u16 Type; };
template <> struct Vector<4> { typedef u32 Type; };
template <> struct Vector<8> { typedef uint2 Type; };
template <> struct Vector<16> { typedef uint4 Type; };
// clang-format on

// A run as the one access that moves it, which must be aligned to its size.
template <class T>
union Packed {
  typedef typename Vector<RUN * sizeof(T)>::Type Whole;
  Whole whole;
  T elements[RUN];

  DEVICE bool fits(const T* place, int count) { return count == RUN && (u64)place % sizeof(Whole) == 0; }
};

template <class T>
DEVICE void load_run(T* to, const T* from, int count) {
  if (Packed<T>::fits(from, count)) {
    Packed<T> run;
    run.whole = LOAD((const typename Packed<T>::Whole*)from);
    UNROLL
    for (int j = 0; j < RUN; ++j) to[j] = run.elements[j];
  } else {
    UNROLL
    for (int j = 0; j < RUN; ++j) to[j] = j < count ? LOAD(from + j) : (T)0;
  }
}

template <class T>
DEVICE void store_run(T* to, const T* from, int count) {
  if (Packed<T>::fits(to, count)) {
    Packed<T> run;
    UNROLL
    for (int j = 0; j < RUN; ++j) run.elements[j] = from[j];
    __stwb((typename Packed<T>::Whole*)to, run.whole);
  } else {
    UNROLL
    for (int j = 0; j < RUN; ++j) {
      if (j < count) to[j] = from[j];
    }
  }
}

// `space` is GLOBAL or SHARED, which CUDA's pointers do not tell apart.
#define COMPARE_AND_SWAP(Word, space, place, expected, wanted) atomicCAS(place, expected, wanted)
#define ATOMIC(op, T, space, place, x) atomic_##op(place, (T)(x))

// clang-format off
template <class T> DEVICE void atomic_add(T* place, T x) { atomicAdd(place, x); }
template <class T> DEVICE void atomic_min(T* place, T x) { atomicMin(place, x); }
template <class T> DEVICE void atomic_max(T* place, T x) { atomicMax(place, x); }
template <class T> DEVICE void atomic_bit_and(T* place, T x) { atomicAnd(place, x); }
template <class T> DEVICE void atomic_bit_or(T* place, T x) { atomicOr(place, x); }
template <class T> DEVICE void atomic_bit_xor(T* place, T x) { atomicXor(place, x); }
// clang-format on

DEVICE void atomic_add(i64* place, i64 x) { atomicAdd((u64*)place, (u64)x); }

// The hardware's addition flushes subnormal numbers to zero. That cannot change a sum with an operand of at least
// 2^-100, so only smaller ones take the long way.
DEVICE f32 fetch_add(f32* place, f32 x) {
  if (!(fabs(x) < 0x1p-100f)) return atomicAdd(place, x);
  u32 seen = *(volatile u32*)place;
  for (u32 expected = ~seen; seen != expected;) {
    expected = seen;
    const u32 sum = as_u32(as_f32(expected) + x);
    if (sum != expected) seen = atomicCAS((u32*)place, expected, sum);
  }
  return as_f32(seen);
}

DEVICE void atomic_add(f32* place, f32 x) { fetch_add(place, x); }
DEVICE f32 exchange(f32* place, f32 x) { return atomicExch(place, x); }
