// The emulator's stream. It does its work at once, unless a recording is taking it.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <functional>
#include <vector>

#include "codegen/embedded.hpp"
#include "keel/error.hpp"
#include "runtime/recording.hpp"

namespace keel::test::emulator {

class Queue final : public detail::runtime::Recorder {
 public:
  using Work = std::function<void()>;

  void add(Work work) {
    is_busy = true;
    tape != nullptr ? tape->push_back(std::move(work)) : work();
  }

  /// Whether work was added since the host last waited, which a slow GPU would still be doing.
  std::atomic<bool> is_busy = false;

  void refuse_if_recording() const {
    if (tape != nullptr) throw DeviceError("CUDA cannot record a copy that the host waits for");
  }

  std::unique_ptr<detail::runtime::Recording> record(bool repeats) override {
    return std::make_unique<Recording>(repeats);
  }

  [[nodiscard]] std::string end_round_source(bool repeats) const override {
    return fmt::format("#define REPEATS {:d}\n{}", repeats, detail::codegen::kernel_file("cuda/end_round.h"));
  }

 private:
  class Recording final : public detail::runtime::Recording {
   public:
    explicit Recording(bool repeats) : repeats_(repeats) { tape = &work_; }
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() override { tape = nullptr; }

    [[nodiscard]] detail::ir::Word condition() const override { return reinterpret_cast<detail::ir::Word>(&goes_on_); }
    void finish() override { tape = nullptr; }

    void replay() override {
      for (goes_on_ = 1; goes_on_ != 0; goes_on_ = repeats_ ? goes_on_ : 0) {
        for (const Work& work : work_) work();
      }
    }

   private:
    bool repeats_;
    unsigned goes_on_ = 0;
    std::vector<Work> work_;
  };

  static inline thread_local std::vector<Work>* tape = nullptr;
};

}  // namespace keel::test::emulator
