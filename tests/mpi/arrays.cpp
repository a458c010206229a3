// Making split arrays, and getting them back.
#include "keel/interop.hpp"
#include "mpi/ranks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

/// Rank 1 has no rows, and each other rank has more than the one before.
int64_t rows_of(int rank) { return rank == 1 ? 0 : 5 + 4 * rank; }
int64_t rows_before(int rank) { return rank == 0 ? 0 : rows_before(rank - 1) + rows_of(rank - 1); }

int cell(int64_t i, int64_t j) { return static_cast<int>(10 * i + j); }

TEST_CASE("parts of any size join in the order of the ranks") {
  const int64_t first = rows_before(own_rank());
  const auto own = tabulate(Shape<2>{rows_of(own_rank()), 3}, [&](int64_t i, int64_t j) { return cell(first + i, j); });
  const auto all = tabulate(Shape<2>{rows_before(last_rank() + 1), 3}, cell);

  const auto split = mpi::from_parts(own, context());
  CHECK(split.shape() == all.shape());
  CHECK(mpi::first_row(split, context()) == first);
  CHECK(compare(mpi::part(split, context()), own));
  CHECK(compare(mpi::whole(split), all));

  const Context interpreter({.device = "interpreter"});
  const auto program = [](const ArrayExpr<int, 2>& xs) {
    const auto differences = stencil(xs, Boundary::wrap, [](const auto& at) { return at(-7, 0) - at(2, 1); });
    return inclusive_scan(differences + xs, Axis{0}, std::plus<>{});
  };
  CHECK(gives(program(split), interpreter.run(program(all))));
}

TEST_CASE("results are split evenly, and a filter leaves each rank what it kept") {
  const int64_t ranks = last_rank() + 1;
  const auto numbers = context().run(iota(100 * ranks + 1));
  CHECK(mpi::part(numbers, context()).size() == (own_rank() == 0 ? 101 : 100));
  const auto small = context().run(filter(numbers, [](const auto& x) { return x < 104; }));
  CHECK(mpi::part(small, context()).size() == (own_rank() == 0 ? 101 : own_rank() == 1 ? 3 : 0));
  CHECK(context().run(sum(small)) == 103 * 104 / 2);
}

TEST_CASE("small results are whole, so that one rank can read them") {
  const Context usual = make_context({.sizes = {{"mpi.most_gathered_bytes", 800}}});
  const auto numbers = usual.run(iota(100));
  if (own_rank() == last_rank()) CHECK(numbers.to_vector()[99] == 99);
  CHECK(usual.run(sum(numbers)) == 4950);
}

TEST_CASE("one rank alone can take its part of an array that all have run or gathered") {
  const auto values = values_of(2 * (last_rank() + 1), noise);
  const auto wrapped = wrap(host_memory(values.data(), values.size()));
  const auto gathered = mpi::whole(context().run(Array(values) + 0 * cast<uint32_t>(iota(values.size()))));
  const Context single = mpi::make_context(MPI_COMM_SELF);
  for (const Array<uint32_t>& all : {context().run(Array(values)), context().run(wrapped), gathered}) {
    if (own_rank() != 1) continue;
    CHECK(mpi::first_row(all, context()) == 2);
    CHECK(mpi::part(all, context()).to_vector() == std::vector{values[2], values[3]});
    CHECK(mpi::part(all, single).to_vector() == values);
    CHECK(mpi::whole(all).to_vector() == values);
  }
}

TEST_CASE("a scalar that the ranks have loaded is whole") {
  const Folder own;
  save_npy(own / "x.npy", Array<int, 0>(Shape<0>{}, std::vector{7}));
  CHECK(mpi::whole(mpi::load_npy<int, 0>(own / "x.npy", context())).to_vector() == std::vector{7});
}

TEST_CASE("the fields of a part have the same rows, however each lies") {
  const Context usual = make_context({.sizes = {{"mpi.most_gathered_bytes", 500}}});
  const auto kept = filter(iota(300), [](const auto& x) { return x < 110; });
  const auto check_part = [&](const auto& pairs) {
    const int64_t first = mpi::first_row(pairs, usual);
    const auto own = mpi::part(pairs, usual);
    CHECK(own.to_vector() == values_of(own.size(), [&](int64_t i) {
            return std::tuple{static_cast<int>(first + i), first + i};
          }));
    CHECK(mpi::from_parts(own, usual).size() == 110);
  };
  check_part(usual.run(zip(cast<int>(kept), kept)));
  check_part(context().run(zip(cast<int>(iota(110)), context().run(kept))));
}

TEST_CASE("an element at a number that is kept from being negative comes from its owner") {
  const auto at =
      context().compile([](const ArrayExpr<int64_t>& xs, const Expr<int64_t>& k) { return xs(max(k, 0) + 2); });
  const auto numbers = context().run(iota(9) * 10);
  CHECK(at(numbers, -5) == 20);
  CHECK(at(numbers, 5) == 70);
}

TEST_CASE("each rank loads its rows of a file, and all save one") {
  const CommonFolder folder;
  for (const int64_t rows : {0, 1, 1000, 700'001}) {
    const auto records = by_position(Shape<2>{rows, 2}, affine_at);
    if (own_rank() == 0) save_npy(folder / "in.npy", records);
    MPI_Barrier(MPI_COMM_WORLD);
    const auto split = mpi::load_npy<Affine, 2>(folder / "in.npy", context());
    CHECK(mpi::part(split, context()).extent(0) <= rows / (last_rank() + 1) + 1);
    CHECK(compare(mpi::whole(split), records));
    mpi::save_npy(folder / "out.npy", split, context());
    CHECK((content_of(folder / "out.npy") == content_of(folder / "in.npy")));
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST_CASE("a context of some ranks works beside one of all") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, own_rank(), &half);
  const Context some = mpi::make_context(half);
  MPI_Comm_free(&half);
  const int count = mpi::rank_count(some);
  CHECK(count == (last_rank() + 2 - own_rank() % 2) / 2);
  CHECK(some.run(sum(mpi::from_parts(tabulate(4, [](int64_t) { return 1; }), some))) == 4 * count);
  check_context_works();
}

}  // namespace
}  // namespace keel::test
