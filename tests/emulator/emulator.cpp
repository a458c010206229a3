#include "emulator/emulator.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "api/session.hpp"
#include "api/settings.hpp"
#include "backend/cuda/compiler.hpp"
#include "backend/gpu/device.hpp"
#include "emulator/host_compiler.hpp"
#include "emulator/queue.hpp"
#include "emulator/scheduler.hpp"
#include "support/host_memory.hpp"

namespace keel::test::emulator {
namespace {

namespace runtime = detail::runtime;
using detail::ir::Word;
using runtime::Address;

constexpr detail::gpu::Limits card{.processors = 3,
                                   .max_threads = 1024,
                                   .shared_bytes = 48 << 10,
                                   .has_cuda_skeletons = true,
                                   .large_shared_bytes = 96 << 10};
constexpr std::size_t max_parameters = 4096 / sizeof(Word);

/// Every parameter is one word, and a function ignores words beyond its own, so a few lengths serve all kernels.
template <std::size_t... K>
void call(void* kernel, const Word* words, std::index_sequence<K...> /*positions*/) {
  reinterpret_cast<void (*)(decltype(Word{K})...)>(kernel)(words[K]...);
}

class Entry final : public runtime::Entry {
 public:
  Entry(Queue& queue, Link& link, void* kernel, std::uint64_t seed)
      : queue_(queue), link_(link), kernel_(kernel), seed_(seed) {}

  [[nodiscard]] int max_threads() const override { return card.max_threads; }

  void launch(const runtime::LaunchShape& shape, std::span<const runtime::Parameter> parameters) override {
    if (shape.groups < 1 || !std::in_range<int>(shape.groups) || shape.threads < 1 ||
        shape.threads > card.max_threads || parameters.size() > max_parameters) {
      throw DeviceError("CUDA would refuse this launch");
    }
    std::array<Word, max_parameters> words{};
    std::ranges::transform(parameters, words.begin(), &runtime::Parameter::word);
    queue_.add([this, shape, words, is_short = parameters.size() <= 32] {
      run_grid(link_, shape, seed_++, [&] {
        if (is_short) return call(kernel_, words.data(), std::make_index_sequence<32>{});
        call(kernel_, words.data(), std::make_index_sequence<max_parameters>{});
      });
    });
  }

 private:
  Queue& queue_;
  Link& link_;
  void* kernel_;
  std::uint64_t seed_;  // Each launch takes another.
};

class Module final : public runtime::Module {
 public:
  Module(Queue& queue, const std::string& binary, std::uint64_t seed)
      : queue_(queue), library_(load_library(binary)), seed_(seed) {}

  std::unique_ptr<runtime::Entry> entry(const std::string& name) override {
    return std::make_unique<Entry>(queue_, *static_cast<Link*>(library_.find("keel_link")), library_.find(name),
                                   seed_ << 32);
  }

 private:
  Queue& queue_;
  detail::SharedLibrary library_;
  std::uint64_t seed_;
};

class OtherStreams {
 public:
  void add(CudaStream stream, Queue::Work work) {
    const std::scoped_lock lock(mutex_);
    pending_.emplace_back(stream, std::move(work));
  }

  /// That stream's work, or that of all.
  void finish(std::optional<CudaStream> only) {
    const std::scoped_lock lock(mutex_);
    for (auto& [stream, work] : std::exchange(pending_, {})) {
      if (only && stream != *only) {
        pending_.emplace_back(stream, std::move(work));
      } else {
        work();
      }
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<CudaStream, Queue::Work>> pending_;
};

OtherStreams& other_streams() {
  static auto* const streams = new OtherStreams;  // Static contexts use it to the end.
  return *streams;
}

/// Any host memory passes for the GPU's. A launch has ended when it returns, but a fence admits that only after a wait,
/// as on a slow GPU.
class Sharing final : public runtime::Sharing {
 public:
  explicit Sharing(Queue& queue) : queue_(queue) {}

  [[nodiscard]] int number() const override { return 0; }
  [[nodiscard]] CudaStream stream() const override { return nullptr; }
  [[nodiscard]] std::optional<std::string> objection_to(const void* /*data*/, std::int64_t /*bytes*/) const override {
    return std::nullopt;
  }

  void order_before(CudaStream /*other*/) override {}
  void order_after(CudaStream other) override { other_streams().finish(other); }

  void synchronize_all_streams() override {
    queue_.refuse_if_recording();
    finish_other_streams();
    wait();
  }

  std::unique_ptr<runtime::Fence> fence() noexcept override {
    return queue_.is_busy ? std::make_unique<Fence>(waits_) : nullptr;
  }

  std::shared_ptr<void> allocate_pinned(std::int64_t bytes) override { return detail::allocate_host(bytes, {}); }
  void call_out(const std::function<void()>& code) override { code(); }
  void leave_stream() noexcept override {}

  void wait() {
    queue_.is_busy = false;
    ++waits_;
  }

 private:
  class Fence final : public runtime::Fence {
   public:
    explicit Fence(const std::atomic<int>& waits) : waits_(waits), before_(waits) {}
    [[nodiscard]] bool is_passed() const noexcept override { return waits_ != before_; }

   private:
    const std::atomic<int>& waits_;
    int before_;
  };

  Queue& queue_;
  std::atomic<int> waits_ = 0;
};

class Device final : public detail::gpu::Device {
 public:
  Device([[maybe_unused]] const Config& config, Setup setup) : setup_(std::move(setup)) {
#ifdef KEEL_HAS_CUDA
    const detail::cuda::Compiler nvrtc(90, config);
    identity_ += nvrtc.identity();
    check_with_nvrtc_ = [nvrtc](const std::string& source) {
      // The emulator replays loops even if this NVRTC is too old for a real GPU to do so.
      if (detail::cuda::can_compile_graph_loops() || source.find("cudaGraphSetConditional") == std::string::npos)
        static_cast<void>(nvrtc.compile(source));
    };
#endif
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const detail::gpu::Limits& limits() const override { return card; }
  [[nodiscard]] detail::gpu::Dialect dialect() const override { return {"prelude/cuda.h", "block/cuda.h"}; }
  runtime::Sharing* sharing() override { return &sharing_; }
  runtime::Recorder* recorder() override { return &queue_; }

  /// Aligned as CUDA's memory is, and filled with rubbish so that nothing can rely on zeros.
  std::optional<Address> allocate(std::int64_t bytes) override {
    void* memory = std::aligned_alloc(256, detail::round_up(bytes, 256));
    if (memory == nullptr) return std::nullopt;
    return reinterpret_cast<Address>(std::memset(memory, 0x5a, bytes));
  }

  void release(Address address, std::int64_t /*bytes*/) noexcept override { std::free(at(address)); }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    queue_.refuse_if_recording();
    std::copy_n(static_cast<const char*>(from), bytes, at(to) + offset);
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    queue_.refuse_if_recording();
    std::copy_n(at(from) + offset, bytes, static_cast<char*>(to));
  }

  void copy(runtime::Position to, runtime::Position from, std::int64_t bytes) override {
    queue_.add([=] { std::copy_n(at(from.pointer()), bytes, at(to.pointer())); });
  }
  void clear(Address address, std::int64_t bytes) override {
    queue_.add([=] { std::fill_n(at(address), bytes, 0); });
  }
  void synchronize() override { sharing_.wait(); }

  [[nodiscard]] std::string compiler_identity() const override { return identity_; }
  [[nodiscard]] runtime::Extensions extensions() const override { return {".cu", ".so"}; }

  std::string compile(const std::string& source) override {
    if (setup_.edit) return compile_for_host(setup_.edit(source));
    if (check_with_nvrtc_) check_with_nvrtc_(source);
    return compile_for_host(source);
  }

  std::unique_ptr<runtime::Module> load(const std::string& binary) override {
    return std::make_unique<Module>(queue_, binary, setup_.seed);
  }

 private:
  static char* at(Address address) { return reinterpret_cast<char*>(address); }

  DeviceInfo info_{"emulator:0", "emulator", "CUDA emulator", std::int64_t{2} << 30};
  Setup setup_;
  Queue queue_;
  Sharing sharing_{queue_};
  std::string identity_ = host_compiler_identity() + setup_.edit_name;
  std::function<void(const std::string&)> check_with_nvrtc_;
};

}  // namespace

void queue_on_other_stream(CudaStream stream, std::function<void()> work) {
  other_streams().add(stream, std::move(work));
}
void finish_other_streams() { other_streams().finish(std::nullopt); }

Context make_context(const Config& given, const Setup& setup) {
  const Config config = detail::completed(given);
  const auto device = std::make_shared<Device>(config, setup);
  return detail::context_of(std::make_shared<detail::Session>(config, detail::backend::Opened{device->info(), device}));
}

}  // namespace keel::test::emulator
