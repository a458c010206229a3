#include "harness/rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "rows/table.hpp"

namespace keel::bench {

std::string name_of(Peer peer) {
  constexpr std::array names{"cub", "thrust", "cusparse", "pinned", "torch", "jax", "openmp", "keel", "keel-cuda"};
  return names.at(static_cast<std::size_t>(peer));
}

void Table::add(Row row, double cpu, double opencl) {
  if ((backend == "cpu" && cpu == 0) || (backend == "opencl" && opencl == 0)) return;
  if (backend == "cpu") row.targets = {versus(Peer::openmp, cpu), {{Peer::jax}, 0.9, Mean{"CPU rows against JAX", 4}}};
  if (backend == "opencl") row.targets = {versus(Peer::keel_cuda, opencl)};
  add_as_it_is(std::move(row));
}

void Table::add_as_it_is(Row row) {
  if (backend == "interpreter") {
    row.most_seconds = 0;
    row.targets.resize(std::min<std::size_t>(row.targets.size(), 1));
    std::erase_if(row.targets, [](const Target& target) { return !target.strategies.empty(); });
    for (Target& target : row.targets) {
      const Peer peer = target.peers.front() == Peer::keel ? Peer::keel : Peer::openmp;
      target = {.peers = {peer}, .peer_workload = target.peer_workload};
    }
  }
  if (row.traffic == Traffic::lean && backend != "cuda") row.traffic = Traffic::one_pass;
  rows.push_back(std::move(row));
}

std::vector<Row> rows_for(const std::string& backend, int log2_size) {
  Table table{backend, log2_size};
  add_primitives(table);
  add_irregular(table);
  add_programs(table);
  add_named(table);
  add_no_cliffs(table);
  add_tenfold_sizes(table);
  add_others(table);
  add_host_copies(table);
  add_latencies(table);
  return std::move(table.rows);
}

}  // namespace keel::bench
