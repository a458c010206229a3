#include "support/hash.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace keel::detail {
namespace {

Digest digest_bytes(const void* data, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}

}  // namespace

Digest digest(std::string_view bytes) { return digest_bytes(bytes.data(), bytes.size()); }
Digest digest(std::span<const std::uint64_t> words) { return digest_bytes(words.data(), words.size_bytes()); }
std::string to_hex(Digest digest) { return fmt::format("{:016x}{:016x}", digest.high, digest.low); }

}  // namespace keel::detail
