// What goes wrong on one rank is thrown on all, and all can go on.
#include <dlpack/dlpack.h>

#include "keel/interop.hpp"
#include "mpi/ranks.hpp"

namespace keel::test {
namespace {

TEST_CASE("a failure in the last rank's rows is thrown on all, with its values") {
  const auto checked = map(iota(900), [](const auto& i) { return require(i != 899, i, "{} is the last", i); });
  const auto differences = stencil(checked, Boundary::clamp, [](const auto& at) { return at(1) - at(-1); });
  CHECK_THAT(message_of<RequirementError>([&] { evaluate(checked); }), contains("899 is the last"));
  CHECK_THAT(message_of<RequirementError>([&] { evaluate(sum(differences)); }), contains("899 is the last"));
  check_context_works();
}

TEST_CASE("a failure late in a loop stops all ranks") {
  const auto halved = for_loop(0, 50, iota(900), [](const auto& round, const auto& now) {
    return now + sum(now) % 2 + 1 / (iota(900) + round - 899 - 40);
  });
  CHECK_THAT(message_of<ArithmeticError>([&] { evaluate(halved); }), contains("errors.cpp"));
  check_context_works();
}

TEST_CASE("one rank's lack of memory is named on all") {
  const Context tight = make_context({.memory_limit = own_rank() == 1 ? 1 << 16 : 1 << 30});
  CHECK_THAT(message_of<OutOfMemory>([&] { tight.run(inclusive_scan(iota(1 << 20), std::plus<>{})); }),
             contains("on rank 1"));
  CHECK(tight.run(sum(iota(10))) == 45);
}

TEST_CASE("a file that one rank cannot read or write fails on all") {
  const Folder own;
  if (own_rank() != 1) save_npy(own / "x.npy", tabulate(10, noise));
  CHECK_THAT(message_of<Error>([&] { mpi::load_npy<uint32_t>(own / "x.npy", context()); }), contains("on rank 1"));
  CHECK_THAT(message_of<Error>([&] { mpi::save_npy(own / "absent" / "x.npy", context().run(iota(99)), context()); }),
             contains("absent"));
  check_context_works();
}

TEST_CASE("ranks that load files of different shapes are told so") {
  const Folder own;
  const auto refusal_of = [&](Shape<2> on_rank_1) {
    save_npy(own / "x.npy", by_position(own_rank() == 1 ? on_rank_1 : Shape<2>{10, 3}, noise));
    return message_of<ShapeError>([&] { mpi::load_npy<uint32_t, 2>(own / "x.npy", context()); });
  };
  CHECK_THAT(refusal_of({11, 3}), contains("x.npy: axis 0 has the extent 10 on rank 0, and 11 on rank 1"));
  CHECK_THAT(refusal_of({10, 4}), contains("x.npy: axis 1 has the extent 3 on rank 0, and 4 on rank 1"));
  check_context_works();
}

TEST_CASE("ranks that load different numbers of fields or of axes are told so") {
  const Folder own;
  const auto save_and_load = [&]<class T, std::size_t R>(const Array<T, R>& array) {
    save_npy(own / "x.npy", array);
    mpi::load_npy<T, R>(own / "x.npy", context());
  };
  const auto refusal_of = [&](const auto& on_rank_1, const auto& on_others) {
    return message_of<UsageError>([&] { own_rank() == 1 ? save_and_load(on_rank_1) : save_and_load(on_others); });
  };
  const std::tuple pair{1, 2};
  const Array<int, 0> scalar(Shape<0>{}, std::vector{1});
  CHECK_THAT(refusal_of(Array<std::tuple<int, int>>{pair}, Array<int>{1}), contains("numbers or arrays differ"));
  CHECK_THAT(refusal_of(scalar, Array<int>{1}), contains("numbers or arrays differ"));
  CHECK_THAT(refusal_of(Array<std::tuple<int, int>, 0>(Shape<0>{}, std::vector{pair}), scalar),
             contains("numbers or arrays differ"));
  check_context_works();
}

TEST_CASE("a result that one rank has exported still matches the others', until it is written to") {
  const auto totals = context().run(sum(fill({40, 3}, 1), Axis{0}));
  DLManagedTensor* const tensor = own_rank() == 0 ? to_dlpack(totals) : nullptr;
  CHECK(context().run(sum(totals)) == 120);
  if (context().device().backend == "cpu") {
    CHECK(mpi::whole(totals).size() == 3);
    if (tensor != nullptr) {
      *static_cast<int*>(tensor->dl_tensor.data) = 0;
      CHECK_THROWS_AS(mpi::part(totals, context()), UsageError);
    }
    CHECK_THAT(message_of<UsageError>([&] { evaluate(sum(totals)); }), contains("numbers or arrays differ"));
  }
  if (tensor != nullptr) tensor->deleter(tensor);
}

TEST_CASE("ranks on different lines are told where each is") {
  const auto split = context().run(iota(99));
  const auto at = [](int rank, int line) {
    return contains("Rank " + std::to_string(rank) + " is at errors.cpp:" + std::to_string(line) + ".");
  };
  const Context other = make_context();
  const int line = __LINE__ + 1;
  const std::function<void()> first = [&] { context().run(sum(iota(99))); };
  const std::function<void()> second = [&] { other.run(iota(99)); };
  const std::function<void()> third = [&] { std::ignore = split.to_vector(); };
  CHECK_THAT(message_of<UsageError>(own_rank() == 0 ? first : second),
             contains(place(__FILE__, own_rank() == 0 ? line : line + 1)) && contains("different places") &&
                 at(0, line) && at(1, line + 1));
  CHECK_THAT(message_of<UsageError>(own_rank() == last_rank() ? third : first),
             contains("different places") && at(0, line) && at(last_rank(), line + 2));
  check_context_works();
}

TEST_CASE("ranks on one line are told that their numbers, arrays or expressions differ") {
  const auto same_place = [](int line) {
    return contains(place(__FILE__, line) + " ranks 0 and 1 are at the same place");
  };
  const Array<int> own{own_rank()};
  const auto count_to = context().compile([](Expr<int64_t> n) { return sum(iota(n)); });
  CHECK_THAT(message_of<UsageError>([&] { context().run(sum(own)); }), same_place(__LINE__));
  CHECK_THAT(message_of<UsageError>([&] { count_to(own_rank()); }), same_place(__LINE__));
  CHECK_THAT(message_of<UsageError>([&] { count_to(own_rank()); }), contains("their numbers or arrays differ"));
  const Context other = make_context();
  CHECK_THAT(message_of<UsageError>([&] { other.run(iota(9) + 9 * own_rank()); }), same_place(__LINE__));
  const auto work = [&] { own_rank() == 0 ? evaluate(sum(iota(99))) : evaluate(iota(99)); };
  CHECK_THAT(message_of<UsageError>(work), contains("expressions differ"));
  check_context_works();
}

TEST_CASE("ranks that give a histogram different sizes are told so before any receives too much") {
  const std::int64_t bins = own_rank() == 0 ? 10 : 2000;
  const ArrayExpr<std::int64_t> own_bins = Array<std::int64_t>{bins};
  const auto digits = iota(400'000) % 10;
  CHECK_THAT(message_of<UsageError>([&] { context().run(histogram(digits, bins)); }), contains("the same numbers"));
  CHECK_THAT(message_of<UsageError>([&] { context().run(histogram(digits, own_bins(0))); }),
             contains("the same numbers and arrays"));
  check_context_works();
}

TEST_CASE("ranks that take different split arrays of one size are told so") {
  const auto [ones, twos] = context().run(fill(100'000, 1), fill(100'000, 2));
  const auto joined = mpi::from_parts(Context({.device = "interpreter"}).run(fill(9, 3)), context());
  const auto next = context().run(fill(joined.size(), 4));
  const CommonFolder folder;
  for (const Array<int>& mixed : {own_rank() == 0 ? ones : twos, own_rank() == 0 ? joined : next}) {
    CHECK_THAT(message_of<UsageError>([&] { std::ignore = mixed.to_vector(); }), contains("numbers or arrays differ"));
    CHECK_THAT(message_of<UsageError>([&] { context().run(sum(mixed)); }), contains("numbers or arrays differ"));
    CHECK_THAT(message_of<UsageError>([&] { mpi::save_npy(folder / "x.npy", mixed, context()); }),
               contains("numbers or arrays differ"));
  }
  CHECK(context().run(sum(ones + twos)) == 300'000);
}

TEST_CASE("the arrays of two contexts of the same ranks are told apart") {
  MPI_Comm backwards = MPI_COMM_NULL;  // Its contexts do not share the World's meetings.
  MPI_Comm_split(MPI_COMM_WORLD, 0, last_rank() - own_rank(), &backwards);
  const Context first = mpi::make_context(backwards), second = mpi::make_context(backwards);
  MPI_Comm_free(&backwards);
  const auto ones = first.run(fill(100'000, 1)), twos = second.run(fill(100'000, 2));
  CHECK_THAT(message_of<UsageError>([&] { first.run(sum(own_rank() == 0 ? ones : twos)); }),
             contains("numbers or arrays differ"));
  CHECK(first.run(sum(ones + twos)) == 300'000);
}

TEST_CASE("ordinary arrays that differ among the ranks are refused, and equal ones are not") {
  const CommonFolder folder;
  const auto with_last = [](int last) { return values_of(400'000, [&](int64_t i) { return i < 399'999 ? 1 : last; }); };
  const Context alone({.device = context().device().id});
  for (const Array<int>& own : {Array(with_last(own_rank())), alone.run(Array(with_last(own_rank())) + 1)}) {
    CHECK_THAT(message_of<UsageError>([&] { evaluate(sum(own)); }), contains("keel::mpi::from_parts"));
    CHECK_THAT(message_of<UsageError>([&] { mpi::save_npy(folder / "x.npy", own, context()); }),
               contains("keel::mpi::from_parts"));
  }
  CHECK(context().run(sum(own_rank() == 0 ? Array(with_last(2)) : alone.run(Array(with_last(2)) * 1))) == 400'001);

  std::vector<int> memory = with_last(1);
  const auto wrapped = wrap(host_memory(memory.data(), memory.size()));
  CHECK(context().run(sum(wrapped)) == 400'000);
  memory[7] = own_rank();
  CHECK_THAT(message_of<UsageError>([&] { evaluate(sum(wrapped)); }), contains("keel::mpi::from_parts"));
}

TEST_CASE("an array that the ranks have not made together has no part and no whole, even for one rank alone") {
  const auto advice = [](int line) {
    return Catch::Matchers::Matches(".*" + place(__FILE__, line) + ".*keel::mpi::from_parts.*`run`.*");
  };
  const Array<int> own{10 * own_rank(), 10 * own_rank() + 1};
  if (own_rank() == 1) {
    CHECK_THAT(message_of<UsageError>([&] { mpi::whole(own); }), advice(__LINE__));
    CHECK_THAT(message_of<UsageError>([&] { mpi::part(own, context()); }), advice(__LINE__));
    CHECK_THAT(message_of<UsageError>([&] { mpi::first_row(own, context()); }), advice(__LINE__));
  }
  CHECK(mpi::whole(mpi::from_parts(own, context())).to_vector() ==
        values_of(2 * (last_rank() + 1), [](int64_t i) { return static_cast<int>(i / 2 * 10 + i % 2); }));

  const auto of_one_rank = mpi::make_context(MPI_COMM_SELF).run(own);
  CHECK_THAT(message_of<UsageError>([&] { mpi::part(of_one_rank, context()); }), advice(__LINE__));
}

TEST_CASE("ranks that load files of different contents are told so, and copies of one file are fine") {
  const Folder own;
  save_npy(own / "x.npy", tabulate(1000, [](int64_t i) { return i == 0 ? own_rank() : 1; }));
  CHECK_THAT(message_of<UsageError>([&] { mpi::load_npy<int>(own / "x.npy", context()); }),
             contains("ranks 0 and 1 differ") && contains("from_parts"));
  save_npy(own / "x.npy", tabulate(1000, noise));
  CHECK(compare(mpi::load_npy<uint32_t>(own / "x.npy", context()), tabulate(1000, noise)));
}

TEST_CASE("one rank that saves a split array is told at once which call to use") {
  const Folder own;
  const auto split = context().run(fill({9000, 2}, 1.0));
  const auto captures = context().compile([&](Expr<double> x) { return split * x; });
  const auto all = mpi::whole(split);
  if (own_rank() == 0) {
    CHECK_THAT(message_of<UsageError>([&] { save_npy(own / "x", split); }), contains("keel::mpi::save_npy"));
    CHECK_THAT(message_of<UsageError>([&] { save_npz(own / "x", {{"x", split}}); }), contains("keel::mpi::whole"));
    CHECK_THAT(message_of<UsageError>([&] { save_matrix_market(own / "x", split); }), contains("keel::mpi::whole"));
    CHECK_THAT(message_of<UsageError>([&] { captures.save(own / "x"); }), contains("keel::mpi::whole"));
    CHECK(is_empty(own.path()));
    save_npy(own / "x", all);
    CHECK(compare(load_npy<double, 2>(own / "x"), all));
  }
  check_context_works();
}

TEST_CASE("tuning is for an ordinary context") {
  const auto total = context().compile([](const ArrayExpr<int>& xs) { return sum(xs); });
  CHECK_THAT(message_of<UsageError>([&] {
               total.tune({.seconds = 0}, Array<int>{1, 2});
             }),
             contains("ordinary Context"));
}

TEST_CASE("a rank's part is for an ordinary context") {
  const auto own = mpi::part(context().run(fill(7 * (last_rank() + 1), 2)), context());
  CHECK_THAT(message_of<UsageError>([&] { evaluate(sum(own)); }), contains("ordinary Context"));
  const CommonFolder folder;
  CHECK_THAT(message_of<UsageError>([&] { mpi::save_npy(folder / "x.npy", own, context()); }), contains("from_parts"));
  CHECK_THAT(message_of<UsageError>([&] { mpi::whole(own); }), contains("from_parts"));
  CHECK_THAT(message_of<UsageError>([&] { mpi::part(own, context()); }), contains("from_parts"));
  CHECK(Context().run(sum(own)) == 14);
}

TEST_CASE("parts must have rows of one shape") {
  const auto own = by_position(Shape<2>{2, own_rank() == 1 ? 4 : 3}, noise);
  CHECK_THAT(message_of<ShapeError>([&] { mpi::from_parts(own, context()); }),
             contains("3 on rank 0, and 4 on rank 1"));
}

TEST_CASE("a device that one rank lacks is missed by all") {
  CHECK_THAT(message_of<DeviceError>([] { make_context({.device = own_rank() == 1 ? "abacus" : "cpu"}); }),
             contains("abacus"));
  CHECK_THAT(message_of<UsageError>([] { mpi::make_context(MPI_COMM_WORLD, {.device = "interpreter"}); }),
             contains("interpreter"));
  CHECK_THAT(message_of<UsageError>([] { mpi::rank(Context({.device = "cpu"})); }), contains("make_context"));
}

}  // namespace
}  // namespace keel::test
