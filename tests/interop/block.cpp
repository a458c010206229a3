#include "interop/block.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "api/session.hpp"
#include "support/host_memory.hpp"

namespace keel::test {
namespace {

constexpr std::size_t margin = 256;
constexpr char sentinel = 0x37;

/// Null for the interpreter.
detail::runtime::Device* device() {
  const detail::runtime::Pool* const pool = detail::session_of(context())->pool();
  return pool != nullptr ? &pool->device() : nullptr;
}

auto address_of(char* pointer) { return std::bit_cast<detail::runtime::Address>(pointer); }

/// Straight from the driver, so that no pool knows of it.
std::shared_ptr<char> allocate(Side side, std::int64_t bytes) {
  if (side == Side::host) {
    return {static_cast<char*>(std::aligned_alloc(margin, detail::round_up(bytes, margin))), std::free};
  }
  return {std::bit_cast<char*>(device()->allocate(bytes).value()),
          [bytes](char* pointer) { device()->release(address_of(pointer), bytes); }};
}

}  // namespace

std::vector<Side> sides() {
  if (is_direct(Side::cuda)) return {Side::host, Side::cuda};
  return {Side::host};
}

bool is_direct(Side side) {
  return device() != nullptr && (side == Side::host ? device()->uses_host_memory() : device()->sharing() != nullptr);
}

void overwrite(const DLTensor& tensor, int x) {
  const Ints values(detail::element_count({tensor.shape, static_cast<std::size_t>(tensor.ndim)}, {}), x);
  if (tensor.device.device_type == kDLCPU) {
    std::ranges::copy(values, static_cast<int*>(tensor.data));
  } else {
    device()->upload(address_of(static_cast<char*>(tensor.data)), 0, values.data(), std::ssize(values) * sizeof x);
    device()->synchronize();
  }
}

RawBlock::RawBlock(Side side, std::size_t bytes, std::size_t skew)
    : side_(side), start_(margin + skew), bytes_(bytes), allocation_(allocate(side, start_ + bytes + margin)) {
  const std::vector<char> sentinels(start_ + bytes + margin, sentinel);
  put(0, sentinels.data(), sentinels.size());
}

void RawBlock::put(std::size_t offset, const void* from, std::size_t bytes) const {
  if (side_ == Side::host) {
    std::copy_n(static_cast<const char*>(from), bytes, allocation_.get() + offset);
  } else if (bytes > 0) {
    device()->upload(address_of(allocation_.get()), offset, from, bytes);
    device()->synchronize();  // Other contexts have other streams.
  }
}

void RawBlock::write(const void* from) const { put(start_, from, bytes_); }

void RawBlock::read(void* to) const {
  std::vector<char> all(start_ + bytes_ + margin);
  if (side_ == Side::host) {
    std::copy_n(allocation_.get(), all.size(), all.data());
  } else {
    device()->download(all.data(), address_of(allocation_.get()), 0, std::ssize(all));
  }
  std::copy_n(all.data() + start_, bytes_, static_cast<char*>(to));
  std::fill_n(all.data() + start_, bytes_, sentinel);
  CHECK(std::ranges::count(all, sentinel) == std::ssize(all));
}

}  // namespace keel::test
