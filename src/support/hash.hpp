// Hashes wide enough to stand for what they hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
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

/// Of all that `read(to, room)` gives, until it gives less than `room` bytes. `expected_bytes` only sizes the buffer.
Digest digest_pieces(std::int64_t expected_bytes, const std::function<std::int64_t(char* to, std::int64_t room)>& read);

std::string to_hex(Digest digest);

struct DigestHash {
  std::size_t operator()(Digest digest) const { return digest.low; }
};

}  // namespace keel::detail
