// What Keel and its peers have in common: the inputs, the description of a job, and the way both sides are timed.
//
// nvcc compiles this too, as C++17.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keel::bench {

/// The random bits of element `index` of input `input`. Each side makes its inputs on its own device from this
/// hash, and so does the host when it checks them. `Word` is a `uint32` or its Expr.
template <class Word>
constexpr Word random_word(std::uint32_t input, const Word& index) {
  Word x = index + (input + 1) * 0x9e3779b9U;
  x = (x ^ x >> 16) * 0x7feb352dU;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

constexpr std::uint32_t bits(std::uint32_t input, std::int64_t index) {
  return random_word(input, static_cast<std::uint32_t>(index));
}

/// In [0, 1).
constexpr float uniform(std::uint32_t input, std::int64_t index) {
  return static_cast<float>(bits(input, index) >> 8) * 0x1p-24F;
}

/// In [-0.5, 0.5). A sum of these stays small, so an element that went missing shows.
constexpr float noise(std::uint32_t input, std::int64_t index) { return uniform(input, index) - 0.5F; }

/// A place for each index, with no place given twice. `mask` is one less than their number, a power of two.
template <class Word>
constexpr Word shuffled(const Word& index, std::uint32_t mask) {
  Word x = (index * 0x7feb352dU + 1U) & mask;
  x = ((x ^ x >> 15) * 0x846ca68bU) & mask;
  return x ^ x >> 13;
}

/// The column of an entry of a sparse matrix, whose row holds the entries from `begin` to `end`. Each entry of a row
/// falls in a band of its own, so that the columns ascend and none repeats.
template <class Word>
constexpr Word sparse_column(const Word& entry, const Word& begin, const Word& end, std::uint32_t columns) {
  const Word band = columns / (end - begin);
  return (entry - begin) * band + random_word(2, entry) % band;
}

/// A workload and its sizes, as a peer needs them.
struct Job {
  std::string name;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t count = 0;  // Of bins, of steps, or of a sparse matrix's columns.
  std::vector<std::int32_t> offsets{};

  // The entries of a sparse matrix that no hash gives.
  std::vector<std::int32_t> indices{};
  std::vector<double> values{};

  [[nodiscard]] std::int64_t size() const { return rows * columns; }
};

/// An element of one of a job's results, in row-major order.
struct Place {
  int result = 0;
  std::int64_t index = 0;
};

struct Memory {
  std::int64_t data_bytes = 0;  // Inputs and results: what must move.
  std::int64_t peak_bytes = 0;
};

/// One side of a comparison, with its inputs in place.
class Contender {
 public:
  virtual ~Contender() = default;

  /// Runs once, and reads some elements of the results.
  virtual std::vector<double> sample(const std::vector<Place>& places) = 0;

  /// The seconds that a batch of calls takes.
  virtual double time(int calls) = 0;

  [[nodiscard]] virtual std::optional<Memory> memory() const { return std::nullopt; }
};

/// The one timer: the host's clock around a batch of calls and a wait for the device.
template <class Call, class Wait>
double time_batch(int calls, const Call& call, const Wait& wait) {
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < calls; ++k) call();
  wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Each gives null for a job that it has no version of.
std::unique_ptr<Contender> openmp_peer(const Job& job);
std::unique_ptr<Contender> cub_peer(const Job& job);
std::unique_ptr<Contender> thrust_peer(const Job& job);
std::unique_ptr<Contender> cusparse_peer(const Job& job);
std::unique_ptr<Contender> pinned_peer(const Job& job);

/// Of the toolkit that the peers on CUDA were built with, and of its CUB.
std::string cuda_version();

}  // namespace keel::bench
