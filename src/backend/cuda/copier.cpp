#include "backend/cuda/copier.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <future>
#include <optional>
#include <thread>

#include "support/machine.hpp"

namespace keel::detail::cuda {
namespace {

/// Smaller pieces queue for the driver, which takes one call at a time. Larger ones fall out of the last-level cache.
constexpr std::size_t piece_bytes = 2 << 20;
constexpr unsigned max_lanes = 12;

struct Piece {
  std::size_t offset, bytes;
};

/// Hands out the pieces of a copy, to any thread.
class Pieces {
 public:
  explicit Pieces(std::int64_t bytes) : bytes_(static_cast<std::size_t>(bytes)) {}

  std::optional<Piece> next() {
    const std::size_t offset = next_.fetch_add(piece_bytes);
    return offset < bytes_ ? std::optional(Piece{offset, std::min(piece_bytes, bytes_ - offset)}) : std::nullopt;
  }

 private:
  std::size_t bytes_;
  std::atomic<std::size_t> next_ = 0;
};

void check(CUresult result) { driver().check(result, "copying between the host and the GPU"); }

}  // namespace

/// A context is current whenever one is made, used or destroyed.
class Copier::Lane {
 public:
  Lane() = default;
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  ~Lane() {
    for (CUevent event : events_) driver().cuEventDestroy(event);
    if (stream_ != nullptr) driver().cuStreamDestroy(stream_);
    driver().cuMemFreeHost(pinned_);
  }

  void open() {
    check(driver().cuMemHostAlloc(&pinned_, 2 * piece_bytes, 0));
    check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    for (CUevent& event : events_) check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  }

  void upload(CUdeviceptr to, const char* from, Pieces& pieces) {
    for (std::size_t turn = 0; const auto piece = pieces.next(); turn ^= 1) {
      check(driver().cuEventSynchronize(events_[turn]));
      std::memcpy(half(turn), from + piece->offset, piece->bytes);
      check(driver().cuMemcpyHtoDAsync(to + piece->offset, half(turn), piece->bytes, stream_));
      check(driver().cuEventRecord(events_[turn], stream_));
    }
    check(driver().cuStreamSynchronize(stream_));
  }

  void download(char* to, CUdeviceptr from, Pieces& pieces) {
    const auto request = [&](std::size_t turn) {
      const std::optional<Piece> piece = pieces.next();
      if (piece) check(driver().cuMemcpyDtoHAsync(half(turn), from + piece->offset, piece->bytes, stream_));
      check(driver().cuEventRecord(events_[turn], stream_));
      return piece;
    };
    std::optional<Piece> piece = request(0);
    for (std::size_t turn = 0; piece; turn ^= 1) {
      const std::optional<Piece> next = request(turn ^ 1);
      check(driver().cuEventSynchronize(events_[turn]));
      std::memcpy(to + piece->offset, half(turn), piece->bytes);
      piece = next;
    }
  }

 private:
  [[nodiscard]] char* half(std::size_t turn) const { return static_cast<char*>(pinned_) + turn * piece_bytes; }

  void* pinned_ = nullptr;
  CUstream stream_ = nullptr;
  std::array<CUevent, 2> events_{};
};

Copier::Copier(std::shared_ptr<const Stream> stream) : stream_(std::move(stream)) {}

Copier::~Copier() {
  const Stream::Current current(*stream_);
  lanes_.clear();
}

template <class Work>
void Copier::on_all_lanes(const Work& work) {
  const std::scoped_lock lock(mutex_);
  const Stream::Current current(*stream_);
  while (lanes_.size() < std::min(static_cast<unsigned>(usable_cores()), max_lanes)) {
    auto lane = std::make_unique<Lane>();
    lane->open();
    lanes_.push_back(std::move(lane));
  }
  std::vector<std::future<void>> tasks;
  tasks.reserve(lanes_.size());
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    tasks.push_back(std::async(std::launch::async, [&] {
      const Stream::Current on_this_thread(*stream_);
      work(*lane);
    }));
  }
  for (std::future<void>& task : tasks) task.get();
}

void Copier::upload(CUdeviceptr to, const char* from, std::int64_t bytes) {
  Pieces pieces(bytes);
  on_all_lanes([&](Lane& lane) { lane.upload(to, from, pieces); });
}

void Copier::download(char* to, CUdeviceptr from, std::int64_t bytes) {
  Pieces pieces(bytes);
  on_all_lanes([&](Lane& lane) { lane.download(to, from, pieces); });
}

}  // namespace keel::detail::cuda
