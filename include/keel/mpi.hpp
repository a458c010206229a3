// Running the same program on several ranks of MPI, with large arrays split among them. Link `keel::mpi`.
//
//   keel::mpi::World world;
//   const auto grid = keel::mpi::load_npy<float, 2>("before.npy");
//   keel::mpi::save_npy("after.npy", heat(grid, 100));
//
// All ranks must make the same calls in the same order, one thread at a time. An error on one is thrown on all.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>

#include "keel/context.hpp"
#include "keel/detail/files.hpp"

namespace keel {
namespace detail::mpi {

Values join_parts(const Context& context, Fields part, Location source);
Values own_part(const Context& context, Fields array, Location source);
std::int64_t first_own_row(const Context& context, Fields array, Location source);
Values gather(Fields array, Location source = {});
Values read_npy(const Context& context, const std::filesystem::path& path, const ElementType& element, std::size_t rank,
                Location source = {});
void write_npy(const Context& context, const std::filesystem::path& path, const DescribedArray& array,
               Location source = {});

}  // namespace detail::mpi

namespace mpi {

/// A context whose programs run on all ranks of a communicator, of which it makes a copy. Unless `config` names one
/// device, the ranks of a machine take its GPUs in turn, or share out its cores. The interpreter is a `UsageError`.
Context make_context(MPI_Comm communicator, const Config& config = {});

/// Starts MPI unless that has been done, and makes the default context one of all ranks. At its end it waits for the
/// others, and finalises MPI if it has started it. The default context is then of no more use.
class World {
 public:
  explicit World(const Config& config = {});
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

 private:
  bool has_started_mpi_;
};

// These need a context that `make_context` or a `World` has made. Any other is a `UsageError`.

int rank(const Context& context = default_context());
int rank_count(const Context& context = default_context());

/// The array that has the rows of each rank's `part`, in the order of the ranks. Nothing is copied. Parts that differ
/// on another axis than the first are a `ShapeError`.
template <class T, std::size_t R>
  requires(R > 0)
Array<T, R> from_parts(const Array<T, R>& part, const Context& context = default_context(),
                       detail::Location source = detail::here()) {
  return detail::Access::make<Array<T, R>>(detail::mpi::join_parts(context, detail::fields_of(part), source));
}

/// This rank's rows, to read or to work on in an ordinary context. Of an array that is not split, an even share. It
/// needs the other ranks only if it zips arrays that are split differently. So it cannot compare the ranks' arrays,
/// and one that they have not made together is a `UsageError`: pass that to `run` or `from_parts` first.
template <class T, std::size_t R>
  requires(R > 0)
Array<T, R> part(const Array<T, R>& array, const Context& context = default_context(),
                 detail::Location source = detail::here()) {
  return detail::Access::make<Array<T, R>>(detail::mpi::own_part(context, detail::fields_of(array), source));
}

/// The row of the whole at which `part` starts.
template <class T, std::size_t R>
  requires(R > 0)
std::int64_t first_row(const Array<T, R>& array, const Context& context = default_context(),
                       detail::Location source = detail::here()) {
  return detail::mpi::first_own_row(context, detail::fields_of(array), source);
}

/// All of it on every rank, as an ordinary array that each can read by itself. An array that the ranks have not made
/// together is a `UsageError`.
template <class T, std::size_t R>
Array<T, R> whole(const Array<T, R>& array, detail::Location source = detail::here()) {
  return detail::Access::make<Array<T, R>>(detail::mpi::gather(detail::fields_of(array), source));
}

/// As `keel::load_npy`, but each rank reads only its own rows. The file must be at that path for all. Files of
/// different extents are a `ShapeError`, and of different contents a `UsageError`.
template <class T, std::size_t R = 1>
Array<T, R> load_npy(const std::filesystem::path& path, const Context& context = default_context(),
                     detail::Location source = detail::here()) {
  return detail::Access::make<Array<T, R>>(
      detail::mpi::read_npy(context, path, detail::describe_element<T>(), R, source));
}

/// As `keel::save_npy`. Rank 0 writes the one file, as the others send it their rows piece by piece. A rank's
/// `part`, or any other array that differs among the ranks, is a `UsageError`.
template <class T, std::size_t R>
void save_npy(const std::filesystem::path& path, const Array<T, R>& array, const Context& context = default_context(),
              detail::Location source = detail::here()) {
  detail::mpi::write_npy(context, path, detail::describe_array(array), source);
}

}  // namespace mpi
}  // namespace keel
