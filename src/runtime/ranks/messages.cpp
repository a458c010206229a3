#include "runtime/ranks/messages.hpp"

#include <bit>

namespace keel::detail::runtime {

bool Messages::is_direct() const {
  return device_.uses_host_memory() || (device_.sharing() != nullptr && ranks_.takes_cuda_memory());
}

void Messages::pack() {
  std::int64_t total = 0;
  for (const Piece& piece : joined(sends_, receives_)) total += piece.bytes;
  for (const Share& share : shares_) total += share.bounds.back();
  char* next = is_direct() ? nullptr : ranks_.staging(device_, total);
  const auto room_for = [&](Position place, std::int64_t bytes) {
    return next == nullptr ? std::bit_cast<char*>(place.pointer()) : std::exchange(next, next + bytes);
  };
  for (Piece& piece : sends_) piece.data = room_for(piece.place, piece.bytes);
  for (Piece& piece : receives_) piece.data = room_for(piece.place, piece.bytes);
  for (Share& share : shares_) share.data = room_for(share.buffer, share.bounds.back());
  if (is_direct()) return;

  for (const Piece& piece : sends_) device_.download(piece.data, piece.place.address, piece.place.offset, piece.bytes);
  for (const auto& [buffer, bounds, data] : shares_) {
    const auto own = static_cast<std::size_t>(ranks_.rank());
    if (bounds[own + 1] > bounds[own])
      device_.download(data + bounds[own], buffer, bounds[own], bounds[own + 1] - bounds[own]);
  }
}

void Messages::deliver() {
  const auto message = [](const Piece& piece) { return Ranks::Message{piece.peer, piece.data, piece.bytes}; };
  const auto move = [&] {
    for (const Share& share : shares_) ranks_.share(share.data, share.bounds);
    ranks_.move(collect(sends_, message), collect(receives_, message));
  };
  if (is_direct()) return device_.sharing() != nullptr ? device_.sharing()->call_out(move) : move();
  move();
  for (const Piece& piece : receives_) device_.upload(piece.place.address, piece.place.offset, piece.data, piece.bytes);
  for (const Share& share : shares_) device_.upload(share.buffer, 0, share.data, share.bounds.back());
}

}  // namespace keel::detail::runtime
