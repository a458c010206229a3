#include "support/hash.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <memory>

namespace keel::detail {
namespace {

Digest digest_bytes(const void* data, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}

}  // namespace

Digest digest(std::string_view bytes) { return digest_bytes(bytes.data(), bytes.size()); }
Digest digest(std::span<const std::uint64_t> words) { return digest_bytes(words.data(), words.size_bytes()); }

Digest digest_pieces(std::int64_t expected_bytes, const std::function<std::int64_t(char*, std::int64_t)>& read) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::string piece(static_cast<std::size_t>(std::min<std::int64_t>(expected_bytes, 1 << 20)) + 1, '\0');
  for (std::int64_t bytes = std::ssize(piece); bytes == std::ssize(piece);) {
    bytes = read(piece.data(), bytes);
    XXH3_128bits_update(state.get(), piece.data(), static_cast<std::size_t>(bytes));
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return {hash.low64, hash.high64};
}

std::string to_hex(Digest digest) { return fmt::format("{:016x}{:016x}", digest.high, digest.low); }

}  // namespace keel::detail
