// Matrix products, after Goto and van de Geijn (2008).
//
// A worker takes a block of one result at a time, and goes through the sum in steps. For each step it packs the right
// operand's part into panels that are a few vectors wide. A tile of the result then stays in registers while it meets
// one panel and a few rows of the left operand.
//
// LEFT and RIGHT are the operands' types, and READ_LEFT and READ_RIGHT turn one into a number.

struct Layout {
  i64 first, batch, side, depth;
};

struct ProductJob {
  const LEFT* left;
  const RIGHT* right;
  SUM* result;
  i64 batches, rows, columns, depth, piece;
  Layout left_layout, right_layout;
  i64 pieces, block_rows, block_columns, block_depth;
  i64 items, per_turn;
  char* scratch;  // A cache line that counts the items taken, and then `own_bytes` for each worker.
  i64 own_bytes;
};

// Only here may a product be left unrounded.
#ifdef __clang__
#define FUSES
#define FUSE_HERE _Pragma("clang fp contract(fast)")
#else
#define FUSES __attribute__((optimize("fp-contract=fast")))
#define FUSE_HERE
#endif

// Picks four lanes from the eight of two vectors.
#if defined(__clang__) || __GNUC__ >= 12
#define MIX(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define MIX(a, b, ...) __builtin_shuffle(a, b, decltype(a < b){__VA_ARGS__})
#endif

#define UNROLL _Pragma("GCC unroll 16")

constexpr int panel_vectors = VECTOR_REGISTERS / 8;
constexpr int panel = panel_vectors * lanes;

// A narrow tile has more rows, so that it still has enough independent sums to keep the multipliers busy.
constexpr int rows_of_tile(int vectors) { return 2 * vectors <= panel_vectors ? 12 : 6; }

// Some rows of the left operand.
struct Rows {
  const SUM* first;
  i64 count, row_stride, depth_stride;
};

// Where the tile's sums go. `adds` says whether earlier steps have left sums there.
struct Target {
  SUM* first;
  i64 stride, columns;
  bool adds;
};

// Multiplies all the rows by one panel of `Vectors` vectors for each term.
template <int Vectors>
ROUTINE FUSES void multiply_panel(Rows left, const Vector* right, i64 depth, Target to) {
  FUSE_HERE
  constexpr int height = rows_of_tile(Vectors);
  const Mask mask = first_lanes(to.columns - (Vectors - 1) * lanes);
  for (i64 top = 0; top < left.count; top += height) {
    // Beyond the last row, that one is computed again and not stored.
    const SUM* rows[height];
    UNROLL
    for (int r = 0; r < height; ++r) rows[r] = left.first + min_of(top + r, left.count - 1) * left.row_stride;
    Vector sums[height][Vectors] = {};
    const Vector* factors = right;
    for (i64 k = 0, at = 0; k < depth; ++k, at += left.depth_stride, factors += Vectors) {
      UNROLL
      for (int r = 0; r < height; ++r) {
        UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] += rows[r][at] * factors[v];
      }
    }
    UNROLL
    for (int r = 0; r < height; ++r) {
      if (top + r >= left.count) break;
      SUM* const row = to.first + (top + r) * to.stride;
      UNROLL
      for (int v = 0; v < Vectors - 1; ++v) ((Vector*)row)[v] = to.adds ? ((Vector*)row)[v] + sums[r][v] : sums[r][v];
      SUM* const end = row + (Vectors - 1) * lanes;
      store_lanes(end, to.adds ? load_lanes(end, mask) + sums[r][Vectors - 1] : sums[r][Vectors - 1], mask);
    }
  }
}

template <int Vectors = panel_vectors>
DEVICE void multiply_any_panel(Rows left, const SUM* right, i64 depth, Target to) {
  if constexpr (Vectors > 1) {
    if (to.columns <= (Vectors - 1) * lanes) return multiply_any_panel<Vectors - 1>(left, right, depth, to);
  }
  multiply_panel<Vectors>(left, (const Vector*)right, depth, to);
}

struct ReadLeft {
  INLINE SUM operator()(LEFT x) const { return (SUM)READ_LEFT(x); }
};
struct ReadRight {
  INLINE SUM operator()(RIGHT x) const { return (SUM)READ_RIGHT(x); }
};

// Copies `count` lines of `length` consecutive elements, and fills each up to `width` with zeros.
template <class Read, class T>
DEVICE void pack_lines(SUM* __restrict to, i64 width, const T* from, i64 stride, i64 count, i64 length) {
  const Mask tail = first_lanes(length % lanes);
  for (i64 line = 0; line < count; ++line, to += width, from += stride) {
    i64 j = 0;
    for (; j + lanes <= length; j += lanes) {
      if constexpr (__is_same(T, SUM)) {
        *(Vector*)(to + j) = *(const Vector*)(from + j);
      } else {
        _Pragma("GCC unroll 1") for (int lane = 0; lane < lanes; ++lane) to[j + lane] = Read()(from[j + lane]);
      }
    }
    if (j == length) continue;
    if constexpr (__is_same(T, SUM)) {
      *(Vector*)(to + j) = load_lanes(from + j, tail);
    } else {
      *(Vector*)(to + j) = Vector{};
      for (; j < length; ++j) {
        STAY_SCALAR();
        to[j] = Read()(from[j]);
      }
    }
  }
}

// The same where each line's elements lie `stride` apart, and neighbouring lines are adjacent. It turns squares of 4
// by 4, unless a vector is shorter than that, and a line of `to` may then be too.
template <class Read, class T>
DEVICE void pack_turned(SUM* __restrict to, i64 width, const T* from, i64 stride, i64 count, i64 length) {
  typedef SUM Four __attribute__((vector_size(4 * sizeof(SUM)), aligned(sizeof(SUM)), may_alias));
  const i64 whole_lines = count / 4 * 4;
  if (length < width) {
    for (i64 line = 0; line < count; ++line) *(Vector*)(to + line * width + width - lanes) = Vector{};
  }
  if constexpr (lanes < 4) {
    for (i64 j = 0; j < length; ++j) {
      for (i64 line = 0; line < count; ++line) to[line * width + j] = Read()(from[j * stride + line]);
    }
    return;
  }
  for (i64 j = 0; j < length; j += 4) {
    const T* columns[4];
    UNROLL
    for (int c = 0; c < 4; ++c) columns[c] = from + min_of(j + c, length - 1) * stride;
    for (i64 line = 0; line < whole_lines; line += 4) {
      Four in[4];
      UNROLL
      for (int c = 0; c < 4; ++c) {
        const T* const at = columns[c] + line;
        in[c] = Four{Read()(at[0]), Read()(at[1]), Read()(at[2]), Read()(at[3])};
      }
      const Four low = MIX(in[0], in[1], 0, 4, 1, 5), high = MIX(in[0], in[1], 2, 6, 3, 7);
      const Four next_low = MIX(in[2], in[3], 0, 4, 1, 5), next_high = MIX(in[2], in[3], 2, 6, 3, 7);
      *(Four*)(to + line * width + j) = MIX(low, next_low, 0, 1, 4, 5);
      *(Four*)(to + (line + 1) * width + j) = MIX(low, next_low, 2, 3, 6, 7);
      *(Four*)(to + (line + 2) * width + j) = MIX(high, next_high, 0, 1, 4, 5);
      *(Four*)(to + (line + 3) * width + j) = MIX(high, next_high, 2, 3, 6, 7);
    }
    for (i64 line = whole_lines; line < count; ++line) {
      *(Four*)(to + line * width + j) =
          Four{Read()(columns[0][line]), Read()(columns[1][line]), Read()(columns[2][line]), Read()(columns[3][line])};
    }
  }
}

DEVICE i64 whole_vectors(i64 count) { return divide_up(count, lanes) * lanes; }

// Rows of the left operand as they lie, if the tiles can read them well so, and else a copy in `room`.
DEVICE Rows left_rows(const LEFT* from, const Layout& layout, i64 count, i64 depth, SUM* room) {
  if constexpr (__is_same(LEFT, SUM)) {
    if (layout.depth <= 2 * PACKED_ROWS) return {(const SUM*)from, count, layout.side, layout.depth};
  }
  if (layout.depth == 1) {
    pack_lines<ReadLeft>(room, whole_vectors(depth), from, layout.side, count, depth);
    return {room, count, whole_vectors(depth), 1};
  }
  pack_lines<ReadLeft>(room, PACKED_ROWS, from, layout.depth, depth, count);
  return {room, count, 1, PACKED_ROWS};
}

// One step of the sum for one block of a result.
DEVICE void multiply_step(const ProductJob& job, const LEFT* left, const RIGHT* right, i64 rows, i64 depth, Target to,
                          SUM* room) {
  const Layout &of_left = job.left_layout, &of_right = job.right_layout;
  for (i64 column = 0; column < to.columns; column += panel) {
    const i64 length = min_of(to.columns - column, panel);
    const RIGHT* const from = right + column * of_right.side;
    if (of_right.side == 1) {
      pack_lines<ReadRight>(room + column * depth, whole_vectors(length), from, of_right.depth, depth, length);
    } else {
      pack_turned<ReadRight>(room + column * depth, whole_vectors(length), from, of_right.side, depth, length);
    }
  }
  for (i64 top = 0; top < rows; top += PACKED_ROWS) {
    const Rows some = left_rows(left + top * of_left.side, of_left, min_of(rows - top, PACKED_ROWS), depth,
                                room + job.block_columns * job.block_depth);
    for (i64 column = 0; column < to.columns; column += panel) {
      multiply_any_panel(some, room + column * depth, depth,
                         {to.first + top * to.stride + column, to.stride, min_of(to.columns - column, panel), to.adds});
    }
  }
}

KERNEL multiply(const u64* words, i64 worker) {
  ProductJob job;
  __builtin_memcpy(&job, words, sizeof job);
  SUM* const room = (SUM*)(job.scratch + 64 + worker * job.own_bytes);
  const i64 down = divide_up(job.rows, job.block_rows), across = divide_up(job.columns, job.block_columns);
  for (i64 item; (item = __atomic_fetch_add((i64*)job.scratch, job.per_turn, __ATOMIC_RELAXED)) < job.items;) {
    i64 top = item % down * job.block_rows, column = item / down % across * job.block_columns;
    i64 piece = item / down / across % job.pieces, batch = item / down / across / job.pieces;
    for (i64 left_to_do = min_of(job.per_turn, job.items - item); left_to_do > 0; --left_to_do) {
      const LEFT* const left =
          job.left + job.left_layout.first + batch * job.left_layout.batch + top * job.left_layout.side;
      const RIGHT* const right =
          job.right + job.right_layout.first + batch * job.right_layout.batch + column * job.right_layout.side;
      SUM* const result = job.result + ((batch * job.pieces + piece) * job.rows + top) * job.columns + column;
      const i64 begin = piece * job.piece, end = min_of(begin + job.piece, job.depth);
      for (i64 k = begin; k < end; k += job.block_depth) {
        multiply_step(job, left + k * job.left_layout.depth, right + k * job.right_layout.depth,
                      min_of(job.rows - top, job.block_rows), min_of(end - k, job.block_depth),
                      {result, job.columns, min_of(job.columns - column, job.block_columns), k > begin}, room);
      }
      // The next item, without a division, which would take as long as a tiny product.
      if ((top += job.block_rows) < job.rows) continue;
      top = 0;
      if ((column += job.block_columns) < job.columns) continue;
      column = 0;
      if (++piece == job.pieces) piece = 0, ++batch;
    }
  }
}
