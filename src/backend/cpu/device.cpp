// The CPU as a device. Its memory is the host's, and a launch has finished when it returns.
#include <fmt/format.h>
#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <cstring>

#include "backend/cpu/compiler.hpp"
#include "backend/cpu/launchers.hpp"
#include "backend/cpu/module.hpp"
#include "backend/registry.hpp"
#include "support/host_memory.hpp"
#include "support/machine.hpp"
#include "support/threads.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::Address;

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t huge_page = 2 << 20;

/// Large arrays start at different distances into their first page. Otherwise the same element of each would compete
/// for one set of the cache.
constexpr std::int64_t staggers = 16;
constexpr std::int64_t stagger_step = 4096 + 4 * cache_line;

char* pointer(Address address) { return std::bit_cast<char*>(address); }
std::size_t as_size(std::int64_t bytes) { return static_cast<std::size_t>(bytes); }

/// The size of the mapping that holds a large block.
std::int64_t mapped_bytes(std::int64_t bytes) { return round_up(bytes + staggers * stagger_step, huge_page); }

/// Memory that starts at a huge page, or null.
char* map_huge_pages(std::int64_t bytes) {
  void* mapping = mmap(nullptr, as_size(bytes + huge_page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto address = std::bit_cast<std::int64_t>(mapping);
  const std::int64_t lead = round_up(address, huge_page) - address;
  char* const start = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, as_size(lead));
  munmap(start + bytes, as_size(huge_page - lead));
  madvise(start, as_size(bytes), MADV_HUGEPAGE);
  return start;
}

DeviceInfo describe_processor() { return {"cpu:0", "cpu", processor_name(), usable_memory()}; }

class Device final : public runtime::Device {
 public:
  explicit Device(const Config& config)
      : compiler_(config), threads_(config.threads != 0 ? config.threads : default_threads()) {
    if (threads_ < 0)
      throw UsageError(fmt::format("Config::threads is {}; it must be at least 1, or 0 for the default", threads_));
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] tuning::Target target() const override {
    const auto offers = [](const ir::Routine& routine) {
      if (std::holds_alternative<ir::Factorise>(routine)) return has_lapack();
      const auto* product = std::get_if<ir::Product>(&routine);
      return product != nullptr && product->result == product->sum;
    };
    return {.permutes_with_atomics = false,
            .offers = offers,
            .products = {.min_side = 2,
                         .min_long_side = 5,
                         .long_sum = 96,
                         .min_work = 1 << 12,
                         .min_unrolled_row = 32,
                         .wanted_tiles = 64},
            .teams = {.lanes = 16, .chip_bytes = 32 << 10, .threads = 16}};
  }
  [[nodiscard]] bool uses_host_memory() const override { return true; }

  std::optional<Address> allocate(std::int64_t bytes) override {
    if (!claim_host_bytes(bytes)) return std::nullopt;
    const bool is_large = bytes >= huge_page;
    void* const memory = is_large ? map_huge_pages(mapped_bytes(bytes))
                                  : std::aligned_alloc(cache_line, as_size(round_up(bytes, cache_line)));
    if (memory == nullptr) {
      return_host_bytes(bytes);
      return std::nullopt;
    }
    return std::bit_cast<Address>(memory) + (is_large ? large_blocks_++ % staggers * stagger_step : 0);
  }

  void release(Address address, std::int64_t bytes) noexcept override {
    return_host_bytes(bytes);
    if (bytes >= huge_page) {
      munmap(pointer(address - address % huge_page), as_size(mapped_bytes(bytes)));
    } else {
      std::free(pointer(address));
    }
  }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    std::memcpy(pointer(to) + offset, from, as_size(bytes));
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    std::memcpy(to, pointer(from) + offset, as_size(bytes));
  }

  void copy(runtime::Position to, runtime::Position from, std::int64_t bytes) override {
    in_pieces(bytes, [&](std::int64_t first, std::size_t size) {
      std::memcpy(pointer(to.pointer()) + first, pointer(from.pointer()) + first, size);
    });
  }

  void clear(Address address, std::int64_t bytes) override {
    in_pieces(bytes, [&](std::int64_t first, std::size_t size) { std::memset(pointer(address) + first, 0, size); });
  }

  void synchronize() override {}

  [[nodiscard]] std::string compiler_identity() const override { return compiler_.identity(); }
  [[nodiscard]] bool compile_reads_files(const std::string& source) const override {
    return compiler_.reads_files(source);
  }
  [[nodiscard]] runtime::Extensions extensions() const override { return {".cpp", ".so"}; }
  std::string compile(const std::string& source) override { return compiler_.compile(source); }
  std::unique_ptr<runtime::Module> load(const std::string& binary) override { return load_module(binary, threads_); }

  LauncherPtr make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) override {
    const Job job(kernel, runtime, compiler_, threads_);
    return std::visit([&](const auto& skeleton) { return cpu::make_launcher(job, skeleton); }, kernel.skeleton);
  }

 private:
  /// Shares out `bytes` among the threads, and calls `work(first, size)` for each piece.
  template <class Work>
  void in_pieces(std::int64_t bytes, const Work& work) const {
    constexpr std::int64_t per_task = 1 << 19;
    run_tasks(ceil_div(bytes, per_task), threads_, long_batch,
              [&](std::int64_t task) { work(task * per_task, as_size(std::min(per_task, bytes - task * per_task))); });
  }

  DeviceInfo info_ = describe_processor();
  Compiler compiler_;
  int threads_;
  std::atomic<Address> large_blocks_ = 0;
};

std::vector<DeviceInfo> list_devices() {
  const Compiler throws_if_absent(Config{});
  return {describe_processor()};
}

std::shared_ptr<runtime::Device> open_device(std::size_t /*number*/, const Config& config) {
  return std::make_shared<Device>(config);
}

}  // namespace
}  // namespace keel::detail::cpu

namespace keel::detail::backend {

Backend cpu_backend() { return {cpu::list_devices, cpu::open_device}; }

}  // namespace keel::detail::backend
