// What the files that list the rows have in common.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/rows.hpp"

namespace keel::bench {

using Make = std::function<Workload()>;

/// Collects the rows of one back end.
struct Table {
  /// `row` has its targets on CUDA. The ratio on the CPU is against OpenMP, and brings one against JAX with it. That on
  /// OpenCL is against CUDA. With no ratio, those back ends leave the row out.
  void add(Row row, double cpu = 0, double opencl = 0);

  void add_as_it_is(Row row);

  std::string backend;
  int log2_size = 0;
  std::int64_t n = std::int64_t{1} << log2_size;
  std::int64_t side = std::int64_t{1} << log2_size / 2;
  std::vector<Row> rows{};
};

inline Target versus(Peer peer, double ratio = 0) { return {{peer}, ratio}; }

/// Against a peer that runs another workload.
inline Target versus(Peer peer, double ratio, const Make& make) {
  return {.peers = {peer}, .ratio = ratio, .peer_workload = [=](const Workload&) { return make(); }};
}

/// A large power of two is written as one.
inline std::string count_text(std::int64_t n) {
  const auto count = static_cast<std::uint64_t>(n);
  return n > 4096 && std::has_single_bit(count) ? "2^" + std::to_string(std::countr_zero(count)) : std::to_string(n);
}

// primitives.cpp
void add_primitives(Table& table);
void add_no_cliffs(Table& table);
void add_tenfold_sizes(Table& table);

// programs.cpp
void add_irregular(Table& table);
void add_programs(Table& table);

// named.cpp
void add_named(Table& table);

// others.cpp
void add_others(Table& table);

// host.cpp
void add_host_copies(Table& table);
void add_latencies(Table& table);

}  // namespace keel::bench
