// Rows 22 to 24: irregular access to memory, and the example programs.
#include <algorithm>

#include "rows/table.hpp"

namespace keel::bench {

void add_irregular(Table& table) {
  const std::int64_t n = table.n, entries = n / 8 * 3;  // 2^28 elements make it 10^8.
  const auto add_product = [&](const std::string& name, Lengths lengths) {
    const auto make = [=] { return sparse_product(entries, lengths); };
    table.add({"22", "sparse x vector, " + name, make, {versus(Peer::cusparse, 1)}, Traffic::one_pass});
  };
  add_product("even rows", Lengths::even);
  add_product("power law", Lengths::pareto);

  const auto add = [&](const std::string& name, const Make& make, const std::vector<Peer>& peers) {
    table.add({"23", name, make, {Target{peers, 0.9}}, Traffic::one_pass});
  };
  const std::vector all{Peer::cub, Peer::thrust, Peer::jax};
  add(
      "random gather", [=] { return random_gather(n); }, all);
  add("scatter, no collisions", [=] { return shuffle(n); }, {Peer::thrust, Peer::jax});
  add("segmented scan, 0..64", [=] { return segment_scans(n); }, {Peer::cub, Peer::jax});
  add(
      "permute pairs, sums", [=] { return pair_sums(n, 1000); }, all);
  add(
      "permute pairs, least", [=] { return least_pairs(n, 1000); }, all);
}

void add_programs(Table& table) {
  const auto add = [&](const std::string& name, const Make& make) {
    const Target target{{Peer::jax, Peer::torch}, 0.95, Mean{"example programs", 2}};
    table.add({"24", name, make, {target}, Traffic::other});
  };
  const std::int64_t side = std::min<std::int64_t>(table.side / 2, 8192), voxels = table.n >> 7;
  const std::int64_t points = std::max<std::int64_t>(table.n >> 6, 32);
  const char nas_class = table.log2_size >= 26 ? 'A' : 'S';
  add("hotspot, 20 steps, side " + std::to_string(side), [=] { return hotspot(side, 20); });
  add("srad, 20 rounds, side " + std::to_string(side), [=] { return srad(side, 20); });
  add("k-means, 5 rounds, " + count_text(points) + " x 35", [=] { return kmeans(points, 35, 5); });
  add("MRI-Q, " + count_text(voxels) + " x 3072", [=] { return mri_q(voxels, 3072); });
  add(std::string("NAS CG, class ") + nas_class, [=] { return nas_cg(nas_class); });
}

}  // namespace keel::bench
