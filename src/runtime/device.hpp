// The boundary between Keel and a device. Everything above it is the same for all back ends.
//
// A device does its work in the order it was asked for. All of it may be called from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "keel/config.hpp"
#include "plan/plan.hpp"
#include "runtime/profile/profile.hpp"
#include "runtime/recording.hpp"
#include "runtime/sharing.hpp"

namespace keel::detail::runtime {

/// Names an allocation. It is a pointer on some devices only, so offsets travel beside it. 0 names none.
using Address = std::uint64_t;

/// A byte of an allocation.
struct Position {
  // NOLINTNEXTLINE(google-explicit-constructor): an address stands for its first byte
  Position(Address start, std::int64_t bytes = 0) : address(start), offset(bytes) {}

  /// For a device whose addresses are pointers.
  [[nodiscard]] Address pointer() const { return address + static_cast<Address>(offset); }

  Address address;
  std::int64_t offset;
};

/// Every parameter of a kernel is a buffer or 64 bits.
struct Parameter {
  ir::Word word = 0;
  bool is_buffer = false;
};

struct LaunchShape {
  std::int64_t groups = 1;
  int threads = 1;
  std::int64_t shared_bytes = 0;  // Beyond what the kernel declares.
  bool one_by_one = false;        // Whether a CPU's thread must not take a run of groups at once.
  bool overlaps = false;  // Whether a GPU may start it before the launch before it ends. The kernel then waits itself.
};

/// One entry point of a compiled source.
class Entry {
 public:
  virtual ~Entry() = default;
  /// The largest group that the compiled code can run with.
  [[nodiscard]] virtual int max_threads() const = 0;
  [[nodiscard]] virtual Footprint footprint(const LaunchShape& /*shape*/) const { return {}; }
  virtual void launch(const LaunchShape& shape, std::span<const Parameter> parameters) = 0;
};

class Module {
 public:
  virtual ~Module() = default;

  /// The entry lives no longer than the module.
  virtual std::unique_ptr<Entry> entry(const std::string& name) = 0;
};

/// One run of a kernel: its arguments, and the sizes that the plan left open.
struct Invocation {
  std::span<const Parameter> arguments{};
  std::span<const std::int64_t> space{};         // The producer's.
  std::span<const std::int64_t> result_space{};  // The consumer's, or that of a permute's targets.

  /// The rounds of its loop that a sweep is to run, and the elements that its probes record in each.
  std::int64_t rounds = 1, probes = 0;

  /// The failure records, and this launch's key to one of them; kernels/prelude/failure.h has the layout.
  Address records = 0;
  ir::Word record_key = 0;

  /// The same for a later pass, to which a failure of this one counts as that of an earlier launch.
  [[nodiscard]] Invocation next_pass() const {
    return {arguments, space, result_space, rounds, probes, records, record_key ^ ir::Word{1} << 63};
  }
};

/// Runs one kernel of a plan: picks a strategy for the sizes, compiles it when first needed, and launches its passes.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual void run(const Invocation& invocation) = 0;

  /// For a merged kernel: how many of the offered rounds it would run at once, or 0 if it would not pay. The offer has
  /// no arguments yet.
  [[nodiscard]] virtual std::int64_t rounds_to_take(const Invocation& /*offer*/) const { return 1; }

  /// The strategy, for `explain`.
  [[nodiscard]] virtual std::string describe() const = 0;
};

using LauncherPtr = std::unique_ptr<Launcher>;

/// The time at which a device reaches a point in its work.
class Stamp {
 public:
  virtual ~Stamp() = default;

  /// Waits for it. The other is of the same device.
  [[nodiscard]] virtual double seconds_since(const Stamp& earlier) const = 0;
};

/// Of the files that kernels are dumped to.
struct Extensions {
  const char *source, *binary;
};

class Runtime;
class UserCode;
struct UserSource;

class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual tuning::Target target() const = 0;

  /// Whether an address is a host pointer, so that arrays need no copies.
  [[nodiscard]] virtual bool uses_host_memory() const { return false; }

  /// Null unless its addresses are CUDA pointers.
  virtual Sharing* sharing() { return nullptr; }

  /// Null unless it can replay work.
  virtual Recorder* recorder() { return nullptr; }

  /// Whether the process is exiting and the driver can no longer compile or launch. Copies still work.
  [[nodiscard]] virtual bool has_shut_down() const { return false; }

  /// The most bytes in one allocation.
  [[nodiscard]] virtual std::int64_t max_allocation() const { return info().memory_bytes; }

  /// Nothing if the device has no room. `bytes` is above 0.
  virtual std::optional<Address> allocate(std::int64_t bytes) = 0;
  virtual void release(Address address, std::int64_t bytes) noexcept = 0;

  /// The host's memory is free for other use when these return. `download` waits for earlier work.
  virtual void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) = 0;
  virtual void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) = 0;
  virtual void copy(Position to, Position from, std::int64_t bytes) = 0;
  virtual void clear(Address address, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;

  /// After the work so far. Only for a device that was opened to profile or to debug.
  virtual std::unique_ptr<Stamp> stamp();

  /// Everything besides the source that shapes a binary: the compiler, its options and the processor.
  [[nodiscard]] virtual std::string compiler_identity() const = 0;
  virtual std::string compile(const std::string& source) = 0;
  virtual std::unique_ptr<Module> load(const std::string& binary) = 0;

  /// Whether the binary may also depend on files that the source or the user's options name.
  [[nodiscard]] virtual bool compile_reads_files(const std::string& /*source*/) const { return false; }

  /// Another binary that `load` takes, if the device has a form that people can read.
  virtual std::string compile_to_dump(const std::string& source) { return compile(source); }
  [[nodiscard]] virtual Extensions extensions() const = 0;

  /// Null unless it is a CUDA GPU.
  virtual std::unique_ptr<UserCode> load_user_code(const UserSource& source);

  /// The kernel and the runtime outlive the launcher.
  virtual LauncherPtr make_launcher(const plan::Kernel& kernel, Runtime& runtime) = 0;
};

}  // namespace keel::detail::runtime
