// A team: the TEAM_SIZE threads that run a tile program for one row. It is a thread, part of a warp, or a whole group.
//
// A team that has ended, for want of a row or by a failure, is not waited for. With DIVERGES the teams of one warp may
// also be at different steps.

#define TEAMS (THREADS / TEAM_SIZE)

DEVICE int team_id(void) { return TEAMS > 1 ? thread_id() / TEAM_SIZE : 0; }
DEVICE int team_rank(void) { return thread_id() & (TEAM_SIZE - 1); }

// WARP threads can trade a word without a barrier.
#ifdef ALL_LANES
#define WARP 32

DEVICE u32 team_mask(void) {
  if (!DIVERGES || TEAM_SIZE >= WARP) return ALL_LANES;
  return ((1u << TEAM_SIZE % WARP) - 1) << (thread_id() & (WARP - TEAM_SIZE));
}

DEVICE void team_barrier(void) { TEAM_SIZE > WARP ? group_barrier() : __syncwarp(team_mask()); }

// `rank` is that of a thread in the same warp.
DEVICE u32 word_of_rank(u32 word, int rank) {
  return __shfl_sync(team_mask(), word, rank, TEAM_SIZE < WARP ? TEAM_SIZE : WARP);
}
#else
#define WARP 1
#define team_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define word_of_rank(word, rank) (word)
#endif

// Whole chunks have a loop without bounds tests, and one more chunk takes the rest. PoCL compiles all that follows a
// conditional barrier twice, so there a single loop takes every chunk.
#ifdef NO_GPU
#define FOR_WHOLE_CHUNKS(size, chunk) if (0)
#define FOR_OTHER_CHUNKS(size, chunk) \
  NO_UNROLL                           \
  for (; base < size; base += chunk)
#else
#define FOR_WHOLE_CHUNKS(size, chunk) \
  NO_UNROLL                           \
  for (; base + chunk <= size; base += chunk)
#define FOR_OTHER_CHUNKS(size, chunk) if (base < size)
#endif

#define IN_WARP (TEAM_SIZE < WARP ? TEAM_SIZE : WARP)

#if TEAM_SIZE > 1
DEVICE bool any_in_team(int holds, SHARED u32* words) {
  if (TEAM_SIZE <= WARP) {
    UNROLL
    for (int distance = 1; distance < IN_WARP; distance *= 2) holds |= word_of_rank(holds, team_rank() ^ distance);
    return holds != 0;
  }
  team_barrier();
  words[team_rank()] = holds;
  team_barrier();
  for (int rank = team_rank() % WARP; rank < TEAM_SIZE; rank += WARP) holds |= words[rank];
  UNROLL
  for (int distance = 1; distance < IN_WARP; distance *= 2) holds |= word_of_rank(holds, team_rank() ^ distance);
  return holds != 0;
}
#endif
