// The named operations that a `Call` node stands for.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "keel/detail/operations.hpp"

namespace keel::detail::ir {

// Tracing makes the first four. Each has a *body*, which is its meaning in other nodes: see trace/bodies.hpp.

/// A discrete Fourier transform of the last `axes` axes, with no scaling. A complex array has two fields.
struct Fourier {
  Transform transform = Transform::forward;
  std::uint32_t axes = 1;
};

/// The sum of the operands' products over each letter that the result lacks.
struct Einsum {
  struct Operand {
    std::string letters;
    bool is_complex = false;  // It then takes two inputs.
  };

  std::vector<Operand> operands;
  std::string result;
};

/// The `x` with `a x = b`, for matrices `a` and `b`.
struct Solve {};

/// The lower Cholesky factor of a matrix.
struct Cholesky {};

// Only passes make the others, which a device runs on whole buffers. Their extras are on the host.

/// Sorts keys of 32 or 64 bits, and at most one array of values. Its extra is the number of the keys' bits that count.
struct RadixSort {};

/// A `Fourier` transform of at most 3 axes, with the two parts of each complex number side by side in one array. Its
/// extras are the number of transforms and their lengths. One to real numbers destroys its input, which must be
/// Hermitian.
struct InterleavedFourier {
  Fourier fourier;
  Type real = Type::f32;
};

/// A batch of matrix products. The sum may be cut into pieces, of which each gives a matrix: the result is in the order
/// of batch, piece, row and column. Its extras are the members of `Sizes`.
struct Product {
  template <class T>
  struct Layout {
    T first;               // The element at which the operand starts.
    T batch, side, depth;  // Strides. `side` is along the result's rows or columns. It or `depth` is 1.
  };

  template <class T>
  struct Sizes {
    T batches, rows, columns;
    T depth, piece;  // The number of terms in a sum, and in each but the last piece of it.
    Layout<T> left, right;
  };

  Type left = Type::f32, right = Type::f32;
  Type sum = Type::f32;  // The operands are converted to it.
  Type result = Type::f32;
};

/// LAPACK's `gesv`, or its `potrf` of the lower triangle. The one array has the columns of a square matrix, those of
/// the right sides, and a last element whose bits are 0. Afterwards it has the factors and the solutions, and those
/// bits are not 0 if a pivot was unusable. The extras are the matrix's side and the number of right sides.
struct Factorise {
  bool is_cholesky = false;
};

/// The sum, minimum or maximum of a whole array that is not empty. A sum starts from 0.
struct Reduce {
  Op op = Op::add;
  Type input = Type::f32, result = Type::f32;
  bool is_huge = false;  // Whether it has over 2^30 elements.
};

/// Only in a tile program: sorts elements by all their fields, which are unsigned, with the first the most significant.
struct WordSort {};

/// Runs one of the plan's tile programs (plan/tiles/program.hpp) at each index of the node's shape. `Result` nodes give
/// its results their shapes.
struct Tile {
  std::size_t program = 0;
};

using Routine = std::variant<Fourier, Einsum, Solve, Cholesky, RadixSort, InterleavedFourier, Product, Factorise,
                             Reduce, WordSort, Tile>;

inline bool has_body(const Routine& routine) { return routine.index() < Routine(RadixSort{}).index(); }

inline std::string_view name_of(const Routine& routine) {
  constexpr std::array<std::string_view, std::variant_size_v<Routine>> names{
      "fft", "einsum", "solve", "cholesky", "sort", "fft", "product", "factorise", "fold", "sort", "tile"};
  return names[routine.index()];
}

}  // namespace keel::detail::ir
