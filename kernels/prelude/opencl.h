// OpenCL C 1.2, as the skeletons and generated code expect a target to look. README.md lists the names.
//
// C has no templates, so macros define a function for each type and address space. With NO_DOUBLES or NO_WIDE_ATOMICS
// some are left out, and the host finds their names in the log of a kernel that needed them.

#ifndef FAST_MATH
#pragma OPENCL FP_CONTRACT OFF
#endif

typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;

#define DEVICE static inline __attribute__((always_inline))
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define GLOBAL __global
#define SHARED __local
#define SHARED_VARIABLE __local __attribute__((aligned(8)))
#define LARGE_SHARED_VARIABLE(T, pointer) \
  SHARED_VARIABLE T pointer##_itself;     \
  SHARED T* const pointer = &pointer##_itself
#define NO_UNROLL _Pragma("unroll 1")

// A loop over a run sets only the first `count` elements of an array that starts without values. LLVM 15's loop
// vectoriser decides whether such an element was set by comparing it with its undefined first value, and the store
// of the result is then dropped. So these loops must not reach it: they are unrolled, or it is told to leave them.
// Unrolling keeps a GPU's runs in registers. On PoCL it makes a fold take about four times as long to compile.
// clang-format off
#if defined(NO_GPU) && defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#define UNROLL_SOME UNROLL
#define UNROLL_MANY UNROLL
#else
#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll 8")
#define UNROLL_MANY _Pragma("unroll 32")
#endif

DEVICE int thread_id(void) { return (int)get_local_id(0); }
// clang-format on
DEVICE int group_id(void) { return (int)(BACKWARDS ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0)); }
DEVICE int group_count(void) { return (int)get_num_groups(0); }
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define take_number(counter) atomic_inc(counter)

// PoCL runs a group's threads in a loop from one barrier to the next. If such a stretch has several ways out, it sends
// all threads the first one's way. Its optimiser makes those out of the threads' own branches, by merging them with a
// loop's test or with the early return of BIND_ARGUMENTS. A barrier after the branches leaves one way out.
#ifdef NO_GPU
#define REJOIN() group_barrier()
#else
#define REJOIN()
#endif

DEVICE f32 as_f32(u32 bits) { return as_float(bits); }
DEVICE u32 as_u32(f32 x) { return as_uint(x); }

#define truncate_to_i32(x) ((x) != (x) ? 0 : convert_int_sat(x))

#ifndef NO_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
DEVICE f64 as_f64(u64 bits) { return as_double(bits); }
DEVICE u64 as_u64(f64 x) { return as_ulong(x); }
#endif

#define AWAIT_INPUTS()
#define ALIGNED_IF(holds, T, place) (place)
#define LOAD(from) (*(from))
#define LOAD_RUN(T, to, from, count) load_run_##T(to, from, count)
#define STORE_RUN(T, to, from, count) store_run_##T(to, from, count)

// A whole run that is aligned to its size moves in one access. `vloadn` would not do: it promises no alignment, so
// GPUs split it up.
#define MOVE_WHOLE(MOVE, bytes)  \
  switch (bytes) {               \
    case 16: MOVE(uint4); break; \
    case 8: MOVE(uint2); break;  \
    case 4: MOVE(uint); break;   \
    default: MOVE(ushort);       \
  }
#define FITS(place, count, bytes) (RUN > 1 && (bytes) <= 16 && count == RUN && (size_t)place % (bytes) == 0)
#define READ_WHOLE(Whole) run.as_one_##Whole = *(GLOBAL const Whole*)from
#define WRITE_WHOLE(Whole) *(GLOBAL Whole*)to = run.as_one_##Whole

#define DEFINE_RUNS(T)                                                  \
  typedef union {                                                       \
    T elements[RUN];                                                    \
    uint4 as_one_uint4;                                                 \
    uint2 as_one_uint2;                                                 \
    uint as_one_uint;                                                   \
    ushort as_one_ushort;                                               \
  } Packed_##T;                                                         \
  DEVICE void load_run_##T(T* to, GLOBAL const T* from, int count) {    \
    if (FITS(from, count, RUN * sizeof(T))) {                           \
      Packed_##T run;                                                   \
      MOVE_WHOLE(READ_WHOLE, RUN * sizeof(T))                           \
      UNROLL                                                            \
      for (int j = 0; j < RUN; ++j) to[j] = run.elements[j];            \
    } else {                                                            \
      UNROLL                                                            \
      for (int j = 0; j < RUN; ++j) to[j] = j < count ? from[j] : (T)0; \
    }                                                                   \
  }                                                                     \
  DEVICE void store_run_##T(GLOBAL T* to, const T* from, int count) {   \
    if (FITS(to, count, RUN * sizeof(T))) {                             \
      Packed_##T run;                                                   \
      UNROLL                                                            \
      for (int j = 0; j < RUN; ++j) run.elements[j] = from[j];          \
      MOVE_WHOLE(WRITE_WHOLE, RUN * sizeof(T))                          \
    } else {                                                            \
      UNROLL                                                            \
      for (int j = 0; j < RUN; ++j) {                                   \
        if (j < count) to[j] = from[j];                                 \
      }                                                                 \
    }                                                                   \
  }

DEFINE_RUNS(i8)
DEFINE_RUNS(i16)
DEFINE_RUNS(i32)
DEFINE_RUNS(i64)
DEFINE_RUNS(u8)
DEFINE_RUNS(u16)
DEFINE_RUNS(u32)
DEFINE_RUNS(u64)
DEFINE_RUNS(f32)
#ifndef NO_DOUBLES
DEFINE_RUNS(f64)
#endif

// Drivers make macros of names such as `min`, so definitions and uses must both expand them before pasting.
#define PASTE_NAME(op, T, space) keel_atomic_##T##_##op##space
#define ATOMIC_NAME(op, T, space) PASTE_NAME(op, T, space)
#define COMPARE_AND_SWAP(Word, space, place, expected, wanted) ATOMIC_NAME(swap, Word, space)(place, expected, wanted)
#define ATOMIC(op, T, space, place, x) ATOMIC_NAME(op, T, space)(place, (T)(x))

#define DEFINE_SWAP(Word, space, builtin)                                                      \
  DEVICE Word ATOMIC_NAME(swap, Word, space)(space Word * place, Word expected, Word wanted) { \
    return builtin(place, expected, wanted);                                                   \
  }

#define DEFINE_BUILTIN(op, T, space, builtin) \
  DEVICE void ATOMIC_NAME(op, T, space)(space T * place, T x) { builtin(place, x); }

// `result` is an expression of `old` and `x`. The loop ends early if there is nothing to change. It gives `old`.
// A plain read would race with other threads' swaps, so the first value comes from a swap that changes nothing.
#define DEFINE_LOOP(op, T, space, Word, result)                                                                 \
  DEVICE T ATOMIC_NAME(op, T, space)(space T * place, T x) {                                                    \
    union {                                                                                                     \
      Word word;                                                                                                \
      T value;                                                                                                  \
    } bits;                                                                                                     \
    Word seen = COMPARE_AND_SWAP(Word, space, (space Word*)place, (Word)0, (Word)0);                            \
    for (Word expected = ~seen; seen != expected;) {                                                            \
      bits.word = expected = seen;                                                                              \
      const T old = bits.value;                                                                                 \
      bits.value = result;                                                                                      \
      if (bits.word != expected) seen = COMPARE_AND_SWAP(Word, space, (space Word*)place, expected, bits.word); \
    }                                                                                                           \
    bits.word = seen;                                                                                           \
    return bits.value;                                                                                          \
  }

#define DEFINE_BUILTINS(T, space, prefix)         \
  DEFINE_BUILTIN(add, T, space, prefix##_add)     \
  DEFINE_BUILTIN(min, T, space, prefix##_min)     \
  DEFINE_BUILTIN(max, T, space, prefix##_max)     \
  DEFINE_BUILTIN(bit_and, T, space, prefix##_and) \
  DEFINE_BUILTIN(bit_or, T, space, prefix##_or)   \
  DEFINE_BUILTIN(bit_xor, T, space, prefix##_xor)

#define DEFINE_NARROW_ATOMICS(space)      \
  DEFINE_SWAP(u32, space, atomic_cmpxchg) \
  DEFINE_BUILTINS(i32, space, atomic)     \
  DEFINE_BUILTINS(u32, space, atomic)

DEFINE_NARROW_ATOMICS(GLOBAL)
DEFINE_NARROW_ATOMICS(SHARED)
DEFINE_LOOP(add, f32, SHARED, u32, old + x)

// OpenCL has no atomic floating addition, and when a whole GPU swaps at one place, only one swap in thousands succeeds.
// NVIDIA's compiler takes the hardware's instruction, which flushes subnormal numbers to zero. That cannot change a sum
// with an operand of at least 2^-100.
#ifdef HAS_PTX_ATOMICS
DEFINE_LOOP(add_tiny, f32, GLOBAL, u32, old + x)
DEVICE f32 ATOMIC_NAME(add, f32, GLOBAL)(GLOBAL f32* place, f32 x) {
  if (fabs(x) < 0x1p-100f) return ATOMIC(add_tiny, f32, GLOBAL, place, x);
  f32 old;
  asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(place), "f"(x) : "memory");
  return old;
}
#else
DEFINE_LOOP(add, f32, GLOBAL, u32, old + x)
#endif

DEVICE f32 fetch_add(GLOBAL f32* place, f32 x) { return ATOMIC(add, f32, GLOBAL, place, x); }
DEVICE f32 exchange(GLOBAL f32* place, f32 x) { return as_f32(atomic_xchg((GLOBAL u32*)place, as_u32(x))); }

#ifndef NO_WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define DEFINE_WIDE_INTEGERS(T, space) DEFINE_BUILTINS(T, space, atom)
#else
#define DEFINE_WIDE_INTEGERS(T, space)           \
  DEFINE_BUILTIN(add, T, space, atom_add)        \
  DEFINE_LOOP(min, T, space, u64, min(old, x))   \
  DEFINE_LOOP(max, T, space, u64, max(old, x))   \
  DEFINE_LOOP(bit_and, T, space, u64, (old & x)) \
  DEFINE_LOOP(bit_or, T, space, u64, (old | x))  \
  DEFINE_LOOP(bit_xor, T, space, u64, (old ^ x))
#endif

#define DEFINE_WIDE_ATOMICS(space)      \
  DEFINE_SWAP(u64, space, atom_cmpxchg) \
  DEFINE_WIDE_INTEGERS(i64, space)      \
  DEFINE_WIDE_INTEGERS(u64, space)

DEFINE_WIDE_ATOMICS(GLOBAL)
DEFINE_WIDE_ATOMICS(SHARED)

#ifndef NO_DOUBLES
DEFINE_LOOP(add, f64, SHARED, u64, old + x)
#ifdef HAS_PTX_ATOMICS
DEVICE void ATOMIC_NAME(add, f64, GLOBAL)(GLOBAL f64* place, f64 x) {
  asm volatile("red.global.add.f64 [%0], %1;" : : "l"(place), "d"(x) : "memory");
}
#else
DEFINE_LOOP(add, f64, GLOBAL, u64, old + x)
#endif
#endif
#endif
