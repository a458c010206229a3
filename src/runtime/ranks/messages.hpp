// Pieces of device buffers on their way between ranks: straight from and to those buffers if the ranks can take them,
// and else through host memory.
#pragma once

#include <vector>

#include "runtime/memory/pool.hpp"
#include "runtime/ranks/ranks.hpp"

namespace keel::detail::runtime {

class Messages {
 public:
  Messages(Ranks& ranks, Device& device) : ranks_(ranks), device_(device) {}

  /// Whether it needs no host memory, so that nothing can fail before the bytes move.
  [[nodiscard]] bool is_direct() const;

  void send(int peer, Position from, std::int64_t bytes) { sends_.push_back({peer, from, bytes}); }
  void receive(int peer, Position to, std::int64_t bytes) { receives_.push_back({peer, to, bytes}); }

  /// Rank q has the bytes of `buffer` from `bounds[q]` to `bounds[q + 1]`, and all are to get them.
  void share(Address buffer, std::vector<std::int64_t> bounds) { shares_.push_back({buffer, std::move(bounds)}); }

  /// Takes what is to go from the device, which must have finished its work.
  void pack();
  void deliver();

 private:
  struct Piece {
    int peer;
    Position place;
    std::int64_t bytes;
    char* data = nullptr;  // Where the ranks find it.
  };

  struct Share {
    Address buffer;
    std::vector<std::int64_t> bounds;
    char* data = nullptr;
  };

  Ranks& ranks_;
  Device& device_;
  std::vector<Piece> sends_, receives_;
  std::vector<Share> shares_;
};

}  // namespace keel::detail::runtime
