// CUDA's built-in names for a host compiler. It follows link.hpp, and includes nothing, so that kernels compile
// quickly.
//
// Only one fiber runs at a time, so an atomic operation is a plain one. `__shared__` variables are statics in a section
// of their own, whose bounds the linker provides.

#define __device__
#define __forceinline__ inline
#define __noinline__
#define __global__ __attribute__((visibility("default")))
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("keel_shared")))

__shared__ __attribute__((used)) char keeps_the_section;

extern "C" {
extern __attribute__((visibility("hidden"))) char __start_keel_shared[], __stop_keel_shared[];
__global__ keel::test::emulator::Link keel_link = {__start_keel_shared, __stop_keel_shared};
}

struct Dim {
  unsigned x;
};
#define threadIdx (Dim{keel_link.thread})
#define blockIdx (Dim{keel_link.block})
#define gridDim (Dim{keel_link.blocks})

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

// In a namespace, so that the math functions do not clash with those that the compiler knows.
namespace builtins {

inline void require_whole_warp(unsigned mask) {
  if (mask != ~0u) keel_link.fault("the emulator only has warp operations of all lanes");
}

template <class T>
T* aligned(T* place) {
  if ((unsigned long long)place % sizeof(T) != 0) keel_link.fault("a misaligned address");
  return place;
}

inline void __syncthreads() { keel_link.barrier(); }
inline void __syncwarp(unsigned /*mask*/ = ~0u) { keel_link.exchange(0); }

// Parts of a warp with masks of their own still take turns with the whole, which is one order that a GPU may choose.
inline unsigned __shfl_sync(unsigned mask, unsigned word, int lane, int width = 32) {
  const unsigned own = keel_link.thread % 32, other = (own & -width) | (lane & (width - 1));
  if ((mask >> own & mask >> other & 1) == 0) keel_link.fault("a shuffle with a lane that is not in its mask");
  return keel_link.exchange(word)[other];
}

inline void __threadfence() {}
inline void __threadfence_block() { keel_link.pause(); }
inline void cudaGraphSetConditional(unsigned long long condition, unsigned value) { *(unsigned*)condition = value; }

inline unsigned __ballot_sync(unsigned mask, bool yes) {
  require_whole_warp(mask);
  return keel_link.vote(yes);
}

// clang-format off
template <class T> T __ldg(const T* from) { return *aligned(from); }
template <class T> void __stwb(T* to, T x) { *aligned(to) = x; }

template <class T> T replace(T* place, T x) { const T old = *aligned(place); *place = x; return old; }
template <class T> T atomicExch(T* place, T x) { return replace(place, x); }
template <class T> T atomicAdd(T* place, T x) { return replace(place, *place + x); }
template <class T> T atomicMin(T* place, T x) { return replace(place, x < *place ? x : *place); }
template <class T> T atomicMax(T* place, T x) { return replace(place, x > *place ? x : *place); }
template <class T> T atomicAnd(T* place, T x) { return replace(place, *place & x); }
template <class T> T atomicOr(T* place, T x) { return replace(place, *place | x); }
template <class T> T atomicXor(T* place, T x) { return replace(place, *place ^ x); }
// clang-format on

// As the hardware does, this flushes subnormal numbers.
inline float atomicAdd(float* place, float x) {
  const auto flushed = [](float y) { return __builtin_fabsf(y) < 0x1p-126f ? __builtin_copysignf(0, y) : y; };
  return replace(place, flushed(flushed(*place) + flushed(x)));
}

template <class T>
T atomicCAS(T* place, T expected, T wanted) {
  keel_link.pause();
  return replace(place, *place == expected ? wanted : *place);
}

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

inline int __float2int_rz(float x) {
  return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : x <= -0x1p31f ? -0x7fffffff - 1 : static_cast<int>(x);
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

// clang-format off
#define MATH_1(name)                                              \
  inline float name(float x) { return __builtin_##name##f(x); }   \
  inline double name(double x) { return __builtin_##name(x); }
#define MATH_2(name)                                                          \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); }   \
  inline double name(double x, double y) { return __builtin_##name(x, y); }

MATH_1(fabs) MATH_1(sqrt) MATH_1(cbrt) MATH_1(exp) MATH_1(exp2) MATH_1(expm1) MATH_1(log) MATH_1(log2) MATH_1(log10)
MATH_1(log1p) MATH_1(sin) MATH_1(cos) MATH_1(tan) MATH_1(asin) MATH_1(acos) MATH_1(atan) MATH_1(sinh) MATH_1(cosh)
MATH_1(tanh) MATH_1(asinh) MATH_1(acosh) MATH_1(atanh) MATH_1(erf) MATH_1(erfc) MATH_1(lgamma) MATH_1(tgamma)
MATH_1(floor) MATH_1(ceil) MATH_1(trunc) MATH_1(round) MATH_1(rint)
MATH_2(pow) MATH_2(hypot) MATH_2(atan2) MATH_2(fmod) MATH_2(copysign)

inline float rsqrt(float x) { return 1 / sqrt(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
// clang-format on

}  // namespace builtins

using namespace builtins;
