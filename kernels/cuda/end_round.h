// Ends rounds of a loop that are replayed: copies their state back to where they take it from, counts them, and says
// whether to start over. It stands alone, after a definition of REPEATS.

typedef unsigned int u32;
typedef unsigned long long u64;

#if REPEATS && defined(__CUDA_ARCH__)
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(u64 condition, u32 value);
#endif

// A loop pauses when it has no rounds left, and the host starts it again if it goes on.
struct Progress {
  u64 rounds_left, goes_on;
};

#define FOR_EACH_COPY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DECLARE_COPY(k) , uint4 *to##k, const uint4 *from##k, u64 bytes##k
#define COPY(k) \
  if (i < bytes##k / sizeof(uint4)) to##k[i] = from##k[i];

extern "C" __global__ void end_round(u32* record, const bool* test_result, Progress* progress, u64 condition,
                                     u64* round_offset, u64 rounds FOR_EACH_COPY(DECLARE_COPY)) {
  const u64 i = blockIdx.x * 256ull + threadIdx.x;
  FOR_EACH_COPY(COPY)
  if (i > 0) return;
  if (round_offset) *round_offset += rounds;

  // A kernel ignores a failure that bears its own number, which it has again in the next replay.
  const bool has_failed = record && *record != 0;
  if (has_failed) *record = 0x7fffffff;
#if REPEATS
  if (!test_result) return;
  const bool goes_on = *test_result && !has_failed;
  progress->goes_on = goes_on;
  cudaGraphSetConditional(condition, --progress->rounds_left != 0 && goes_on);
#endif
}
