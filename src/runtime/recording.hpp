// Work that a device has written down in place of doing it, and can then do again and again without the host.
#pragma once

#include <memory>
#include <string>

#include "ir/word.hpp"

namespace keel::detail::runtime {

/// Until it is finished, it takes what the thread that made it asks of the device: launches, copies and clears.
class Recording {
 public:
  virtual ~Recording() = default;

  /// Names the condition of one that repeats itself, to the kernel that ends a round.
  [[nodiscard]] virtual ir::Word condition() const = 0;

  virtual void finish() = 0;
  virtual void replay() = 0;
};

class Recorder {
 public:
  virtual ~Recorder() = default;

  /// One that `repeats` starts over, until a kernel in it clears its condition.
  virtual std::unique_ptr<Recording> record(bool repeats) = 0;

  /// The source of that kernel. kernels/cuda/end_round.h shows what it does.
  [[nodiscard]] virtual std::string end_round_source(bool repeats) const = 0;
};

}  // namespace keel::detail::runtime
