// The tiles of a sweep. src/codegen/sweep_hooks.hpp lists what is generated for it.
//
// The array is seen as a torus, so each cell of a tile stands for a real element even beyond an edge, and is computed
// as that element. Whatever the boundary, a neighbour then lies within REACH of the cell. Each phase spoils a rim that
// wide. An element that is MARGIN or more from every edge needs no test for them.

#define CELLS (SIDE_Z * SIDE_Y * SIDE_X)
#define CELL_AT(z, y, x) (((z)*SIDE_Y + (y)) * SIDE_X + (x))

// A tile along one axis: the coordinate of its first cell, and how many it needs, with the rims.
typedef struct {
  i64 origin;
  int cells, rim;
} Span;

// Takes the tile's place on this axis off `*number`.
DEVICE Span next_span(int* number, i64 extent, int side, int rim) {
  const int core = side - 2 * rim;
  const int tiles = (int)((extent + core - 1) / core);
  const i64 first = (i64)(*number % tiles) * core;
  *number /= tiles;
  const Span span = {first - rim, (int)(extent - first < core ? extent - first : core) + 2 * rim, rim};
  return span;
}
