#include "support/data.hpp"

#include <numeric>

#include "support/device.hpp"

namespace keel::test {
namespace {

int64_t elements(int64_t length) { return length; }
int64_t elements(const std::vector<int>& lengths) { return std::reduce(lengths.begin(), lengths.end()); }
template <std::size_t R>
int64_t elements(const Shape<R>& shape) {
  return size_of(shape);
}

/// The larger cases are there for the edges of tiles. The interpreter has none, and is slow.
template <class Case>
std::vector<Case> for_this_device(std::vector<Case> cases) {
  if (context().device().backend == "interpreter")
    std::erase_if(cases, [](const Case& each) { return elements(each) > 2100; });
  return cases;
}

}  // namespace

const std::vector<int64_t>& lengths() {
  static const std::vector<int64_t> all = [] {
    std::vector<int64_t> list{0, 1, 2};
    for (const int64_t edge : {4, 32, 128, 256, 1024, 2048, 4096, 8192, 12288, 16384}) {
      list.insert(list.end(), {edge - 1, edge, edge + 1});
    }
    list.push_back(300'001);
    return for_this_device(list);
  }();
  return all;
}

const std::vector<Shape<2>>& matrix_shapes() {
  static const std::vector<Shape<2>> all = [] {
    std::vector<Shape<2>> list{{0, 0}, {1, 1}, {32, 32}, {33, 33}, {130, 130}};
    const std::vector<Shape<2>> wide{
        {0, 1},    {0, 3},    {1, 2},    {2, 3},    {3, 4},    {4, 5},    {5, 31},    {7, 32},    {6, 16},    {11, 24},
        {16, 33},  {31, 64},  {9, 127},  {8, 128},  {33, 129}, {5, 255},  {4, 256},   {17, 257},  {3, 1023},  {4, 1024},
        {5, 1025}, {2, 2049}, {1, 4095}, {2, 4096}, {3, 4097}, {2, 8193}, {1, 12289}, {2, 16385}, {3, 20'001}};
    for (const auto& [rows, columns] : wide) list.insert(list.end(), {Shape<2>{rows, columns}, {columns, rows}});
    return for_this_device(list);
  }();
  return all;
}

const std::vector<Shape<3>>& volume_shapes() {
  static const auto all = for_this_device<Shape<3>>({{0, 2, 3},
                                                     {2, 0, 3},
                                                     {2, 3, 0},
                                                     {1, 1, 1},
                                                     {2, 3, 4},
                                                     {5, 1, 7},
                                                     {3, 33, 1},
                                                     {9, 10, 33},
                                                     {2, 5, 260},
                                                     {260, 3, 2},
                                                     {2, 2100, 3},
                                                     {3, 130, 36}});
  return all;
}

const std::vector<std::vector<int>>& segment_lengths() {
  static const auto all = for_this_device<std::vector<int>>({
      {},
      {0},
      {1},
      {0, 0, 0},
      {0, 2, 0, 1, 0},
      {31, 1, 32, 33, 0, 127, 129},
      {1024, 1024, 2048, 0, 4096},
      {1023, 1, 1025, 2047, 2, 4097},
      {20'001},
      std::vector<int>(5000, 0),
      std::vector<int>(5000, 1),
      std::vector<int>(70, 256),
      values_of(3000, [](int64_t k) { return noise_below(9, k); }),
      values_of(9001, [](int64_t k) { return k % 4500 == 0 ? 3 : 0; }),
      values_of(2000, [](int64_t k) { return k == 700 ? 50'001 : noise_below(3, k); }),
  });
  return all;
}

// The output function of SplitMix64.
uint32_t noise(int64_t i) {
  uint64_t x = (static_cast<uint64_t>(i) + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return static_cast<uint32_t>(x >> 32);
}

}  // namespace keel::test
