// Hashes wide enough to stand for what they hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace keel::detail {

struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  friend bool operator==(const Digest&, const Digest&) = default;
};

Digest digest(std::string_view bytes);
Digest digest(std::span<const std::uint64_t> words);
std::string to_hex(Digest digest);

struct DigestHash {
  std::size_t operator()(Digest digest) const { return digest.low; }
};

}  // namespace keel::detail
