// The tiles of a sweep. src/codegen/sweep_hooks.hpp lists what is generated for it.
//
// The domain is seen as a torus, so each cell of a tile stands for a real element even beyond an edge, and is computed
// as that element. Whatever the boundary, a neighbour then lies within a phase's reach of the cell, and the phase
// spoils a halo that wide. An element that is MARGIN or more from every edge needs no test for them.
//
// A probe has a tile of its own, whose core is the one cell that it reads. So the other tiles know nothing of probes.

#define CELLS (SIDE_Z * SIDE_Y * SIDE_X)
#define CELL_AT(z, y, x) (((z)*SIDE_Y + (y)) * SIDE_X + (x))

// What so many rounds spoil on one side.
#define HALO(rounds, axis, side) ((rounds)*SPOILED(PHASES - 1, axis, side))

#define IS_CLEAR(coordinate, extent, margin) (margin == 0 || (coordinate >= margin && coordinate < extent - margin))

// A tile along one axis: the coordinate of its first cell, and how many it needs, with the halos.
typedef struct {
  i64 origin;
  int cells, before, after;
} Span;

DEVICE Span span_around(i64 first, int core, int rounds, int axis) {
  const int before = HALO(rounds, axis, BEFORE), after = HALO(rounds, axis, AFTER);
  const Span span = {first - before, before + core + after, before, after};
  return span;
}

// Takes the tile's place on this axis off `*number`.
DEVICE Span next_span(int* number, i64 extent, int side, int rounds, int axis) {
  const int core = side - HALO(rounds, axis, BEFORE) - HALO(rounds, axis, AFTER);
  const int tiles = (int)((extent + core - 1) / core);
  const i64 first = (i64)(*number % tiles) * core;
  *number /= tiles;
  return span_around(first, (int)(extent - first < core ? extent - first : core), rounds, axis);
}

// A tile along z, y and x.
typedef struct {
  Span z, y, x;
} Box;

DEVICE Box box_of_tile(int number, i64 depth, i64 height, i64 width, int rounds) {
  Box box;
  box.x = next_span(&number, width, SIDE_X, rounds, 2);
  box.y = next_span(&number, height, SIDE_Y, rounds, 1);
  box.z = next_span(&number, depth, SIDE_Z, rounds, 0);
  return box;
}

// The place of a probe whose index has failed its check is garbage.
DEVICE Box box_of_probe(const Args* args, i64 probe, i64 depth, i64 height, i64 width, int rounds) {
  i64 c[3] = {0, 0, 0};
  locate_probe(args, probe, c);
  const Box box = {span_around(wrap_index(c[0], depth), 1, rounds, 0),
                   span_around(wrap_index(c[1], height), 1, rounds, 1),
                   span_around(wrap_index(c[2], width), 1, rounds, 2)};
  return box;
}
