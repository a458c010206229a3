// Memory that a test owns, as a caller would: on the host or the device under test, with sentinels on both sides.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "support/checks.hpp"
#include "support/dlpack.hpp"

namespace keel::test {

enum class Side { host, cuda };

/// The host, and CUDA where the device under test takes such pointers.
std::vector<Side> sides();

/// Whether the kernels of the device under test use memory on that side as it is.
bool is_direct(Side side);

/// Bytes that start `skew` past an address that is aligned for any access.
class RawBlock {
 public:
  RawBlock(Side side, std::size_t bytes, std::size_t skew);

  [[nodiscard]] Side side() const { return side_; }
  [[nodiscard]] void* data() const { return allocation_.get() + start_; }
  void write(const void* from) const;

  /// Waits for the work of `context()`, and checks the sentinels.
  void read(void* to) const;

 private:
  void put(std::size_t offset, const void* from, std::size_t bytes) const;

  Side side_;
  std::size_t start_, bytes_;
  std::shared_ptr<char> allocation_;
};

template <class T>
class Block {
 public:
  /// `skew` counts elements.
  Block(Side side, const std::vector<T>& values, std::size_t skew = 0)
      : raw_(side, values.size() * sizeof(T), skew * sizeof(T)), size_(values.size()) {
    write(values);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(raw_.data()); }

  template <std::size_t R>
  [[nodiscard]] Memory<T, R> memory(const Shape<R>& shape, const Owner& owner = {}) const {
    return raw_.side() == Side::host ? host_memory(data(), shape, owner) : cuda_memory(data(), shape, owner);
  }

  [[nodiscard]] Memory<T> memory(const Owner& owner = {}) const {
    return memory(Shape<1>{static_cast<int64_t>(size_)}, owner);
  }

  void write(const std::vector<T>& values) const { raw_.write(values.data()); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    raw_.read(values.data());
    return values;
  }

 private:
  RawBlock raw_;
  std::size_t size_;
};

using Ints = std::vector<int>;

/// An exported tensor, which is deleted with the last copy of this.
template <class Managed>
std::shared_ptr<Managed> take(Managed* tensor) {
  return {tensor, tensor->deleter};
}

/// Fills a tensor of `int` as its consumer would, and waits for that.
void overwrite(const DLTensor& tensor, int x);

}  // namespace keel::test
