// Matrix products, transforms and selection, beside the faster of PyTorch and JAX.
#include <algorithm>

#include "rows/table.hpp"

namespace keel::bench {

void add_named(Table& table) {
  using std::int64_t, std::to_string;
  const auto add = [&](const std::string& name, const Make& make, double aim = 0.9) {
    if (table.backend != "opencl")
      table.add_as_it_is({"-", "named: " + name, make, {{{Peer::torch, Peer::jax}, aim}}, Traffic::other});
  };
  // A CPU does far fewer multiplications for each byte than a GPU.
  const bool is_gpu = table.backend == "cuda";
  const int64_t n = table.n, side = std::max<int64_t>(table.side / (is_gpu ? 4 : 8), 2), heads = is_gpu ? 48 : 4;
  const auto add_product = [&](ProductShape shape) {
    const std::string batch = shape.batches > 1 ? to_string(shape.batches) + " of " : "";
    add("matmul, " + batch + to_string(shape.rows) + " x " + to_string(shape.depth) + " x " + to_string(shape.columns),
        [=] { return matrix_product(shape); });
  };
  const auto share = [&](int64_t each) { return std::max<int64_t>(n / each, 1); };
  for (const ProductShape shape : {ProductShape{1, side, side, side},
                                   {1, table.side, table.side, 1},
                                   {1, 1, table.side, table.side},
                                   {1, share(100), 100, 1},
                                   {1, table.side, table.side, 3},
                                   {1, share(16), 4, 4},
                                   {share(36), 3, 3, 3},
                                   {share(400), 12, 12, 12}})
    add_product(shape);
  add("matmul of halves, side " + to_string(side), [=] { return half_product(side); });
  add("Gram matrix, " + to_string(share(80)) + " x 40", [=, rows = share(80)] { return gram_matrix(rows, 40); });
  add(
      "attention, " + to_string(heads) + " x " + to_string(side / 2) + " x 64",
      [=] { return attention(heads, side / 2); }, 0.5);
  add("rfft, side " + to_string(side), [=] { return spectrum(side); });
  add(
      "top 100 of " + count_text(n / 4),
      [=] { return greatest(n / 4, static_cast<int>(std::min<int64_t>(100, n / 4))); }, is_gpu ? 3 : 0.9);
  add("median of " + count_text(n / 4), [=] { return middle(n / 4 - 1); });
}

}  // namespace keel::bench
