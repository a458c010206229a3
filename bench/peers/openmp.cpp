// The peers on the CPU: the loops a good programmer would write with OpenMP, into results allocated beforehand.
//
// They are a library of their own, built for the machine that runs them. To move keel-bench to another machine,
// build it again there, in the folder of keel-bench:
//
//   c++ -std=c++20 -O3 -march=native -fopenmp -shared -fPIC path/to/openmp.cpp -o libkeel_bench_openmp.so
#include <omp.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "black_scholes.hpp"
#include "job.hpp"

namespace keel::bench {
namespace {

using std::int64_t;

class Loop final : public Contender {
 public:
  /// `f(i)` at each index. The threads that will use the pages are the first to touch them.
  template <class F>
  auto* array(int64_t n, const F& f) {
    using T = decltype(f(n));
    T* data = new T[n];
    arrays_.emplace_back(data, std::default_delete<T[]>{});  // NOLINT(modernize-avoid-c-arrays): left uninitialised
#pragma omp parallel for schedule(static)
    for (int64_t i = 0; i < n; ++i) data[i] = f(i);
    return data;
  }

  const float* noise_array(std::uint32_t input, int64_t n) {
    return array(n, [=](int64_t i) { return noise(input, i); });
  }

  template <class T>
  T* scratch(int64_t n) {
    return array(n, [](int64_t) { return T{}; });
  }

  template <class T = float>
  T* result(int64_t n) {
    T* data = scratch<T>(n);
    results_.emplace_back([=](int64_t i) { return static_cast<double>(data[i]); });
    return data;
  }

  std::vector<double> sample(const std::vector<Place>& places) override {
    call();
    std::vector<double> values;
    values.reserve(places.size());
    for (const Place& place : places) values.push_back(results_.at(place.result)(place.index));
    return values;
  }

  double time(int calls) override {
    return time_batch(calls, call, [] {});
  }

  std::function<void()> call;

 private:
  std::vector<std::shared_ptr<void>> arrays_;
  std::vector<std::function<double(int64_t)>> results_;
};

/// The calling thread's share of `[0, n)`.
std::pair<int64_t, int64_t> share_of(int64_t n) {
  const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
  return {n * thread / threads, n * (thread + 1) / threads};
}

template <class T>
T serial_sum(const T* xs, int64_t n) {
  T total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t i = 0; i < n; ++i) total += xs[i];
  return total;
}

float parallel_sum(const float* xs, int64_t n) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < n; ++i) total += xs[i];
  return total;
}

void copy(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [n, xs = loop.noise_array(0, n), out = loop.result(n)] {
#pragma omp parallel
    {
      const auto [begin, end] = share_of(n);
      std::copy(xs + begin, xs + end, out + begin);
    }
  };
}

void scale_and_add(const float* xs, const float* ys, float* out, int64_t n) {
#pragma omp parallel for simd if (parallel : n > 10'000)
  for (int64_t i = 0; i < n; ++i) out[i] = 2.5F * xs[i] + ys[i];
}

void saxpy(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [n, xs = loop.noise_array(0, n), ys = loop.noise_array(1, n), out = loop.result(n)] {
    scale_and_add(xs, ys, out, n);
  };
}

void black_scholes(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  const auto input = [&](std::uint32_t k) { return loop.array(n, [=](int64_t i) { return 1 + uniform(k, i); }); };
  float* calls = loop.result(n);
  float* puts = loop.result(n);
  loop.call = [=, spot = input(0), strike = input(1), years = input(2)] {
#pragma omp parallel for
    for (int64_t i = 0; i < n; ++i) std::tie(calls[i], puts[i]) = option_prices(spot[i], strike[i], years[i]);
  };
}

void sum(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [n, xs = loop.noise_array(0, n), out = loop.result(1)] { *out = parallel_sum(xs, n); };
}

float parallel_dot(const float* xs, const float* ys, int64_t n) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < n; ++i) total += xs[i] * ys[i];
  return total;
}

void dot(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [n, xs = loop.noise_array(0, n), ys = loop.noise_array(1, n), out = loop.result(1)] {
    *out = parallel_dot(xs, ys, n);
  };
}

/// A programmer who knows that rows are short tells the compiler their length.
template <int64_t Length>
void sum_short_rows(const float* xs, int64_t rows, float* out) {
#pragma omp parallel for
  for (int64_t i = 0; i < rows; ++i) out[i] = std::reduce(xs + i * Length, xs + (i + 1) * Length, 0.0F);
}

void row_sums(Loop& loop, const Job& job) {
  loop.call = [rows = job.rows, length = job.columns, xs = loop.noise_array(0, job.size()),
               out = loop.result(job.rows)] {
    if (length == 4) return sum_short_rows<4>(xs, rows, out);
    if (length == 32) return sum_short_rows<32>(xs, rows, out);
    if (rows < 4 * int64_t{omp_get_max_threads()}) {
      for (int64_t i = 0; i < rows; ++i) out[i] = parallel_sum(xs + i * length, length);
      return;
    }
#pragma omp parallel for
    for (int64_t i = 0; i < rows; ++i) out[i] = serial_sum(xs + i * length, length);
  };
}

void column_sums(Loop& loop, const Job& job) {
  loop.call = [rows = job.rows, columns = job.columns, xs = loop.noise_array(0, job.size()),
               result = loop.result(job.columns)] {
    float* out = result;
    std::fill_n(out, columns, 0);
#pragma omp parallel for reduction(+ : out[ : columns])
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) out[j] += xs[i * columns + j];
    }
  };
}

/// Each thread sums its share, and then scans it from the total of the shares before.
template <class T>
void scan(Loop& loop, const T* xs, int64_t n) {
  loop.call = [=, totals = loop.scratch<T>(omp_get_max_threads()), out = loop.result<T>(n)] {
#pragma omp parallel
    {
      const auto [begin, end] = share_of(n);
      totals[omp_get_thread_num()] = serial_sum(xs + begin, end - begin);
#pragma omp barrier
      T carry = serial_sum(totals, omp_get_thread_num());
      for (int64_t i = begin; i < end; ++i) out[i] = carry += xs[i];
    }
  };
}

void scan_floats(Loop& loop, const Job& job) { scan(loop, loop.noise_array(0, job.size()), job.size()); }

void scan_integers(Loop& loop, const Job& job) {
  scan(loop, loop.array(job.size(), [](int64_t i) { return bits(0, i); }), job.size());
}

/// Each thread counts into bins of its own.
void histogram(Loop& loop, const Job& job) {
  const int64_t n = job.size(), bins = job.count;
  const float* xs = loop.array(n, [](int64_t i) { return uniform(0, i); });
  loop.call = [=, counts = loop.scratch<std::uint32_t>(bins * omp_get_max_threads()),
               out = loop.result<int64_t>(bins)] {
#pragma omp parallel
    {
      std::uint32_t* own = counts + bins * omp_get_thread_num();
      std::fill_n(own, bins, 0);
#pragma omp for
      for (int64_t i = 0; i < n; ++i) ++own[static_cast<int>(xs[i] * static_cast<float>(bins))];
#pragma omp for
      for (int64_t bin = 0; bin < bins; ++bin) {
        out[bin] = 0;
        for (int thread = 0; thread < omp_get_num_threads(); ++thread) out[bin] += counts[bins * thread + bin];
      }
    }
  };
}

/// Each thread counts what its share keeps, and then writes it from the total of the shares before. It has no branch
/// to mispredict: every element is written, and only a kept one moves the place on.
void filter(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [=, xs = loop.noise_array(0, n), counts = loop.scratch<int64_t>(omp_get_max_threads()),
               out = loop.result(n)] {
#pragma omp parallel
    {
      const auto [begin, end] = share_of(n);
      const int64_t count = counts[omp_get_thread_num()] =
          std::count_if(xs + begin, xs + end, [](float x) { return x > 0; });
#pragma omp barrier
      float* const own = out + serial_sum(counts, omp_get_thread_num());
      for (int64_t i = begin, kept = 0; kept < count; ++i) {
        own[kept] = xs[i];
        kept += xs[i] > 0 ? 1 : 0;
      }
    }
  };
}

void heat_step(const float* in, float* out, int64_t rows, int64_t columns) {
#pragma omp parallel for
  for (int64_t i = 0; i < rows; ++i) {
    const float* row = in + i * columns;
    const float* above = i > 0 ? row - columns : row;
    const float* below = i + 1 < rows ? row + columns : row;
    const auto update = [&](int64_t j, int64_t left, int64_t right) {
      out[i * columns + j] = row[j] + 0.2F * (above[j] + below[j] + row[left] + row[right] - 4 * row[j]);
    };
    update(0, 0, 1);
#pragma omp simd
    for (int64_t j = 1; j < columns - 1; ++j) update(j, j - 1, j + 1);
    update(columns - 1, columns - 2, columns - 1);
  }
}

void heat(Loop& loop, const Job& job) {
  const int64_t n = job.size();
  loop.call = [rows = job.rows, columns = job.columns, steps = job.count, first = loop.noise_array(0, n),
               last = loop.result(n), other = loop.scratch<float>(job.count > 1 ? n : 0)] {
    const float* in = first;
    for (int64_t left = steps; left > 0; --left) {
      float* out = left % 2 == 1 ? last : other;
      heat_step(in, out, rows, columns);
      in = out;
    }
  };
}

/// Through a small tile, as rows a power of two apart would evict one another from the cache.
void transpose_tiles(const float* xs, float* out, int64_t rows, int64_t columns) {
  constexpr int64_t side = 64;
#pragma omp parallel for collapse(2)
  for (int64_t left = 0; left < columns; left += side) {
    for (int64_t top = 0; top < rows; top += side) {
      const int64_t height = std::min(side, rows - top), width = std::min(side, columns - left);
      std::array<std::array<float, side>, side> tile;
      for (int64_t i = 0; i < height; ++i) std::copy_n(xs + (top + i) * columns + left, width, tile[i].begin());
      for (int64_t j = 0; j < width; ++j) {
        for (int64_t i = 0; i < height; ++i) out[(left + j) * rows + top + i] = tile[i][j];
      }
    }
  }
}

void transpose(Loop& loop, const Job& job) {
  loop.call = [rows = job.rows, columns = job.columns, xs = loop.noise_array(0, job.size()),
               out = loop.result(job.size())] { transpose_tiles(xs, out, rows, columns); };
}

}  // namespace

std::unique_ptr<Contender> openmp_peer(const Job& job) {
  const std::map<std::string, void (*)(Loop&, const Job&)> versions{{"copy", copy},
                                                                    {"saxpy", saxpy},
                                                                    {"black_scholes", black_scholes},
                                                                    {"sum", sum},
                                                                    {"dot", dot},
                                                                    {"row_sums", row_sums},
                                                                    {"column_sums", column_sums},
                                                                    {"scan_floats", scan_floats},
                                                                    {"scan_integers", scan_integers},
                                                                    {"histogram", histogram},
                                                                    {"filter", filter},
                                                                    {"heat", heat},
                                                                    {"transpose", transpose}};
  const auto found = versions.find(job.name);
  if (found == versions.end()) return nullptr;
  auto loop = std::make_unique<Loop>();
  found->second(*loop, job);
  return loop;
}

}  // namespace keel::bench
