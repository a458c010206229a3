#include "harness/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace keel::bench {
namespace {

using std::int64_t;
using Make = std::function<Workload()>;

std::string count_text(int64_t n) {
  return n > 4096 ? "2^" + std::to_string(std::countr_zero(static_cast<std::uint64_t>(n))) : std::to_string(n);
}

Target against(Peer peer, double ratio, const Make& make) {
  return {.peer = peer, .ratio = ratio, .peer_workload = [=](const Workload&) { return make(); }};
}

/// Collects the rows that have a target on one back end.
class Table {
 public:
  Table(std::string backend, int log2_size)
      : n(int64_t{1} << log2_size), side(int64_t{1} << log2_size / 2), backend_(std::move(backend)) {}

  /// `row` has its target on CUDA. The ratio on the CPU is against OpenMP, and that on OpenCL against CUDA.
  void add(Row row, double cpu = 0, double opencl = 0) {
    if (backend_ == "cpu") row.target = {Peer::openmp, cpu};
    if (backend_ == "opencl") row.target = {Peer::keel_cuda, opencl};
    if (row.target.ratio > 0 || row.target.seconds > 0) add_as_it_is(std::move(row));
  }

  void add_as_it_is(Row row) {
    if (backend_ == "interpreter") {
      if (row.target.peer != Peer::keel && row.target.peer != Peer::none) row.target.peer = Peer::openmp;
      row.target.ratio = row.target.seconds = 0;
    }
    row.has_memory_limit = row.has_memory_limit && backend_ == "cuda";
    rows.push_back(std::move(row));
  }

  const int64_t n;
  const int64_t side;
  std::vector<Row> rows;

 private:
  std::string backend_;
};

void add_whole_arrays(Table& table) {
  const int64_t n = table.n;
  const auto plain_sum = [=] { return total({n}); };
  const auto options = [=] { return black_scholes(n / 4); };
  table.add({"1", "saxpy", [=] { return saxpy({n}); }, {Peer::cub, 0.97}}, 0.95, 0.8);
  table.add({"2", "sum", plain_sum, {Peer::cub, 0.97}}, 0.95, 0.8);
  table.add({"3", "dot", [=] { return dot_product({n}); }, {Peer::torch, 0.97}}, 0.95, 0.8);
  table.add({"4", "Black-Scholes, " + count_text(n / 4), options, {Peer::torch, 0.8}}, 4);
  table.add({"4", "Black-Scholes, fast_math", options, {Peer::torch, 0.95}, true});
  table.add({"5", "scan uint32", [=] { return scan_integers({n}); }, {Peer::cub, 1.1}}, 0.95, 0.5);
  table.add({"5", "scan float", [=] { return scan_floats({n}); }, {Peer::cub, 1.1}}, 0.95, 0.5);
  table.add({"6", "scan affine maps, " + count_text(n / 2), [=] { return scan_affine(n / 2); }, {Peer::cub, 2}});
  table.add({"7", "fold affine maps, vs sum", [=] { return fold_affine(n / 2); }, against(Peer::cub, 0.85, plain_sum)});
}

void add_axes_and_segments(Table& table) {
  const int64_t n = table.n, side = table.side;
  for (const int64_t length :
       {int64_t{4}, int64_t{32}, std::min<int64_t>(4096, n), std::min<int64_t>(1 << 24, n / 4)}) {
    const auto make = [=] { return row_sums(n / length, length); };
    table.add({"8", "row sums, rows of " + count_text(length), make, {Peer::torch, 0.95}}, 0.95, 0.8);
  }
  table.add({"9", "column sums", [=] { return column_sums(side, side); }, {Peer::torch, 0.95}}, 0.95);

  const Target by_key{.peer = Peer::cub, .ratio = 1.3, .peer_workload = without_empty_segments};
  table.add({"10", "segment sums, 0..64", [=] { return segment_sums(n, Lengths::uniform); }, by_key}, 0, 0.5);
  table.add({"10", "segment sums, Pareto", [=] { return segment_sums(n, Lengths::pareto); }, by_key}, 0, 0.5);
}

void add_histograms(Table& table) {
  const int64_t n = table.n;
  const auto add = [&](int bins, const Target& target) {
    const auto make = [=] { return even_histogram(n, bins); };
    table.add({"11", "histogram, " + count_text(bins) + " bins", make, target}, 0.95, 0.5);
  };
  add(256, {Peer::cub, 0.97});
  add(4096, {Peer::cub, 7});
  add(1 << 20, {Peer::jax, 1});
  table.add({"12", "histogram, all in one bin", [=] { return crowded_histogram(n, 256); }, {Peer::cub, 0.9}});
}

void add_grids(Table& table) {
  const int64_t n = table.n, side = table.side, length = std::min<int64_t>(4096, side);
  table.add({"13", "heat step", [=] { return heat({side}, 1); }, {Peer::jax, 0.97}}, 0.95, 0.8);
  table.add({"14", "transpose", [=] { return transposed(side); }, {Peer::torch, 0.97}}, 0.95);
  table.add({"15",
             "softmax, rows of " + count_text(length),
             [=] { return softmax(n / length, length); },
             {Peer::torch, 0.95}});

  const auto steps = [](const char* number, int count, int64_t extent, const Target& target) {
    const std::string name = std::to_string(count) + " heat steps, side " + std::to_string(extent);
    return Row{number, name, [=] { return heat({extent}, count); }, target, false, false};
  };
  table.add(steps("18", 100, side / 2, {Peer::torch, 4}), 1.5);
  table.add(steps("19", 1000, std::max<int64_t>(side / 64, 4), {Peer::jax, 5}));
  table.add({"21", "sum, squares, min, max, vs sum", [=] { return statistics(n); },
             against(Peer::cub, 0.9, [=] { return total({n}); })});
}

void add_selections_and_nesting(Table& table) {
  const int64_t n = table.n, bodies = 2 * table.side;
  table.add({"16", "filter, keeping half", [=] { return filter_half(n); }, {Peer::cub, 1.05}, false, false}, 0.95);
  table.add({"17", "sort uint32", [=] { return sorted(n, false); }, {Peer::cub, 0.95}, false, false});
  table.add({"17", "sort uint32 with values", [=] { return sorted(n, true); }, {Peer::cub, 0.95}, false, false});
  table.add({"20",
             "n-body forces, " + count_text(bodies),
             [=] { return nbody_forces(bodies); },
             {Peer::torch, 1},
             true,
             false});
}

/// Awkward sizes and offsets against Keel's own round case, and smaller arrays against CUB.
void add_no_cliffs(Table& table) {
  const auto add = [&](const char* number, const std::string& name, Workload (*make)(Extent), int64_t size) {
    const Target round = against(Peer::keel, 0.85, [=] { return make({size}); });
    table.add({number, "cliff: " + name + ", one fewer", [=] { return make({size - 1}); }, round});
    table.add({number, "cliff: " + name + ", one more", [=] { return make({size + 1}); }, round});
    table.add({number, "cliff: " + name + ", sliced", [=] { return make({size, 1}); }, round});
  };
  const auto heat_step = [](Extent side) { return heat(side, 1); };
  add("1", "saxpy", saxpy, table.n);
  add("2", "sum", total, table.n);
  add("3", "dot", dot_product, table.n);
  add("5", "scan uint32", scan_integers, table.n);
  add("5", "scan float", scan_floats, table.n);
  add("13", "heat step", heat_step, table.side);

  for (const int64_t n : {table.n >> 8, table.n >> 4}) {
    table.add({"2", "cliff: sum of " + count_text(n), [=] { return total({n}); }, {Peer::cub, 0.9}});
    table.add({"5", "cliff: scan uint32 of " + count_text(n), [=] { return scan_integers({n}); }, {Peer::cub, 0.9}});
    table.add({"5", "cliff: scan float of " + count_text(n), [=] { return scan_floats({n}); }, {Peer::cub, 0.9}});
  }
}

void add_latencies(Table& table, const std::string& backend) {
  const auto row = [](const std::string& name, const Make& make, const Target& target) {
    return Row{"-", "latency: " + name, make, target, false, false};
  };
  const auto small_call = [] { return saxpy({1000}); };
  if (backend == "cpu") table.add_as_it_is(row("call on 1000 elements", small_call, {.seconds = 3e-6}));
  table.add(row("call, vs empty launch", small_call, against(Peer::cub, 0.5, empty_launch)));
  table.add(row("run of 10 fresh nodes", fresh_expression, {.seconds = 25e-6}));
  table.add(row("first call, empty cache", [] { return first_call(Cache::empty); }, {.seconds = 0.3}));
  table.add(row("first call, disk cache", [] { return first_call(Cache::on_disk); }, {.seconds = 10e-3}));
  table.add(row(
      "plan 1000 nodes, vs 100", [] { return planning(1000); },
      against(Peer::keel, 1.0 / 12, [] { return planning(100); })));
}

}  // namespace

std::string name_of(Peer peer) {
  constexpr std::array names{"-", "cub", "torch", "jax", "openmp", "keel", "keel-cuda"};
  return names.at(static_cast<std::size_t>(peer));
}

std::vector<Row> rows_for(const std::string& backend, int log2_size) {
  Table table(backend, log2_size);
  add_whole_arrays(table);
  add_axes_and_segments(table);
  add_histograms(table);
  add_grids(table);
  add_selections_and_nesting(table);
  add_no_cliffs(table);
  add_latencies(table, backend);
  return std::move(table.rows);
}

}  // namespace keel::bench
