// Writing to an exported tensor: it changes at most the array that was exported.
#include "interop/block.hpp"

namespace keel::test {
namespace {

void zero_an_export(const Array<int>& xs) { overwrite(take(to_dlpack(xs))->dl_tensor, 0); }

Array<int> computed() { return context().run(Array<int>{1, 2} * 2); }

/// The same values: on the host, on the device under test, from another context, and from the interpreter.
Array<int> two_and_four(int kind) {
  if (kind == 0) return {2, 4};
  if (kind == 1) return computed();
  return (kind == 2 ? make_context() : Context(Config{.device = "interpreter"})).run(Array<int>{1, 2} * 2);
}

TEST_CASE("a write to an export does not reach a Function's captured constant") {
  std::optional constant = two_and_four(GENERATE(0, 1, 2, 3));
  const auto f = context().compile([&](Expr<int>) { return ArrayExpr<int>(*constant); });
  zero_an_export(*constant);
  constant.reset();
  zero_an_export(f(0));
  CHECK(f(0).to_vector() == Ints{2, 4});
}

TEST_CASE("a write to an export does not pass between an input and the result that is that input") {
  const Array<int> input = two_and_four(GENERATE(0, 1, 2, 3));
  const Array<int> result = context().run(input);
  const bool writes_input = GENERATE(false, true);
  zero_an_export(writes_input ? input : result);
  CHECK((writes_input ? result : input).to_vector() == Ints{2, 4});
}

TEST_CASE("a write to an export does not reach results that outlive their common input") {
  const auto [first, second] = [] {
    const Array<int> input{2, 4};
    const Context interpreter(Config{.device = "interpreter"});
    return std::pair{interpreter.run(context().run(input)), interpreter.run(input)};
  }();
  zero_an_export(first);
  CHECK(second.to_vector() == Ints{2, 4});
}

TEST_CASE("a write to an export does not reach another array, result or expression") {
  const ArrayExpr<int> doubled = Array<int>{1, 2} * 2;
  const auto [first, same, reshaped] = context().run(doubled, doubled, reshape(doubled, {2, 1}));
  zero_an_export(first);
  CHECK(same.to_vector() == Ints{2, 4});
  CHECK(reshaped.to_vector() == Ints{2, 4});

  const Array<int> xs = two_and_four(GENERATE(0, 1));
  if (GENERATE(false, true)) {
    const std::vector copies{xs};
    zero_an_export(xs);
    CHECK(copies[0].to_vector() == Ints{2, 4});
  } else {
    const ArrayExpr<int> later = xs + 1;
    zero_an_export(xs);
    CHECK(context().run(later).to_vector() == Ints{3, 5});
  }
}

TEST_CASE("an array that alone holds its elements is exported with no copy, and is live from then on") {
  const int kind = GENERATE(0, 1, 2, 3);
  if (context().device().backend == "opencl" && (kind == 1 || kind == 2)) return;  // Its memory has no address.
  const Array<int> xs = two_and_four(kind);
  const Context other = make_context();
  const Context interpreter(Config{.device = "interpreter"});
  const auto check_shows = [&](const Ints& values) {
    CHECK(xs.at(1) == values[1]);
    CHECK(xs.to_vector() == values);
    for (const Context& reader : {context(), other, interpreter}) CHECK(reader.run(xs * 1).to_vector() == values);
  };
  check_shows({2, 4});  // This leaves copies, which must not be used again.

  const auto tensor = take(to_dlpack_versioned(xs));
  CHECK(tensor->flags == 0);
  CHECK(take(to_dlpack(xs))->dl_tensor.data == tensor->dl_tensor.data);
  for (const int x : {7, 8}) {
    const Ints before = xs.to_vector();
    const std::array snapshots{context().run(xs), other.run(xs), interpreter.run(xs)};
    overwrite(tensor->dl_tensor, x);
    check_shows({x, x});
    for (const Array<int>& snapshot : snapshots) CHECK(snapshot.to_vector() == before);
  }
}

TEST_CASE("a scatter never updates an exported array in place") {
  const Array<int> xs = two_and_four(GENERATE(0, 1, 2));
  const auto tensor = take(to_dlpack(xs));
  CHECK(context().run(scatter(xs, Array<int>{1}, Array<int>{10})).to_vector() == Ints{2, 10});
  CHECK(xs.to_vector() == Ints{2, 4});
}

TEST_CASE("a live array that a Function has since captured is exported as a copy") {
  const Array<int> xs = computed();
  take(to_dlpack(xs));
  const auto f = context().compile([&](Expr<int> k) { return xs * k; });
  zero_an_export(xs);
  CHECK(f(1).to_vector() == Ints{2, 4});
}

TEST_CASE("wrapped memory is exported where it lies, whatever else holds it") {
  const Block block(GENERATE(from_range(sides())), Ints{1, 2});
  const Array<int> xs = wrap(context(), block.memory());
  const ArrayExpr<int> later = xs + 1;
  zero_an_export(xs);
  CHECK(block.read() == Ints{0, 0});
  CHECK(context().run(later).to_vector() == Ints{1, 1});
}

TEST_CASE("an empty array can be exported") {
  const Array<int> none = context().run(fill(0, 1));
  for (const DlpackCopy copy : {DlpackCopy::if_needed, DlpackCopy::always})
    CHECK(from_dlpack<int>(context(), to_dlpack_versioned(none, {.copy = copy})).size() == 0);
}

}  // namespace
}  // namespace keel::test
