// The workloads. Each gives Keel's program, the job that a peer gets, and what both must compute.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "keel/config.hpp"
#include "peers/job.hpp"

namespace keel::bench {

/// The right value of one element, worked out on the host.
struct Expected {
  Place place;
  double value = 0;
  double tolerance = 0;
};

struct Workload {
  Job job;
  std::vector<Expected> expected;

  /// Keel's side, in a context of its own. Empty for a job that only peers run.
  std::function<std::unique_ptr<Contender>(const Config&)> start{};
};

/// The elements that a workload uses: `size` of them along each axis, after `skip` that a `slice` leaves out.
struct Extent {
  std::int64_t size = 0;
  std::int64_t skip = 0;
};

// maps.cpp
Workload copy(std::int64_t n);
Workload saxpy(Extent n);
Workload black_scholes(std::int64_t n);

// folds.cpp
Workload total(Extent n);
Workload total_of_doubles(std::int64_t n);
Workload dot_product(Extent n);
Workload statistics(std::int64_t n);
Workload row_sums(std::int64_t rows, std::int64_t columns);
Workload column_sums(std::int64_t rows, std::int64_t columns);
Workload softmax(std::int64_t rows, std::int64_t columns);
Workload layer_norm(std::int64_t rows, std::int64_t columns);
Workload siblings(std::int64_t n);

// scans.cpp
Workload scan_floats(Extent n);
Workload scan_doubles(std::int64_t n);
Workload short_scans(std::int64_t outer, std::int64_t length, std::int64_t inner);
Workload scan_integers(Extent n);
Workload scan_affine(std::int64_t n);
Workload fold_affine(std::int64_t n);

// irregular.cpp
enum class Lengths : std::uint8_t { even, uniform, pareto };
Workload segment_sums(std::int64_t n, Lengths lengths);
Workload without_empty_segments(const Workload& segment_sums);
Workload segment_scans(std::int64_t n);
Workload sparse_product(std::int64_t entries, Lengths lengths);
Workload even_histogram(std::int64_t n, int bins);
Workload crowded_histogram(std::int64_t n, int bins);

// permutes.cpp
Workload random_gather(std::int64_t n);
Workload shuffle(std::int64_t n);
Workload pair_sums(std::int64_t n, int slots);
Workload least_pairs(std::int64_t n, int slots);

// selection.cpp
Workload filter_half(std::int64_t n);
Workload sorted(std::int64_t n, bool by_key);
Workload greatest(std::int64_t n, int k);
Workload middle(std::int64_t n);

// nested.cpp
Workload nbody_forces(std::int64_t n);

// products.cpp
struct ProductShape {
  std::int64_t batches = 1, rows = 1, depth = 1, columns = 1;
};
Workload matrix_product(ProductShape shape);
Workload half_product(std::int64_t side);
Workload gram_matrix(std::int64_t rows, std::int64_t columns);
Workload attention(std::int64_t heads, std::int64_t length);
Workload spectrum(std::int64_t side);

// grids.cpp
Workload heat(Extent side, int steps);
Workload transposed(std::int64_t side);
Workload transposed_sum(std::int64_t rows, std::int64_t columns);

// stencils.cpp
Workload heat_in_cube(std::int64_t side, int steps);
Workload heat_in_rod(std::int64_t n, int steps);
Workload life(std::int64_t side, int steps);
Workload wave(std::int64_t side, int steps);
Workload blurred_gradient(std::int64_t side);

// loops.cpp
Workload small_rounds(std::int64_t n, int rounds);
Workload jacobi(std::int64_t side);

// example_grids.cpp
Workload hotspot(std::int64_t side, int steps);
Workload srad(std::int64_t side, int rounds);

// example_folds.cpp
Workload kmeans(std::int64_t points, std::int64_t features, int rounds);
Workload mri_q(std::int64_t voxels, std::int64_t samples);
Workload nas_cg(char problem_class);

// copies.cpp
Workload upload(std::int64_t n);
Workload download_to_new_vector(std::int64_t n);
Workload download_in_place(std::int64_t n);

// latency.cpp
enum class Cache : std::uint8_t { empty, on_disk };
Workload empty_launch();
Workload fresh_expression();
Workload first_call(Cache cache);
Workload first_call_of_eight();
Workload planning(int nodes);

}  // namespace keel::bench
