// Lets the kernels of one run write their results straight into the caller's memory.
//
// Each result is followed back through the plan to the buffers it may be made in, and the first of those that is
// allocated gets the caller's memory. A wrong guess costs a copy and nothing else: whoever asked for the run copies
// every result that ended up elsewhere.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/memory/pool.hpp"

namespace keel::detail::runtime {

/// Memory that the device can write and that no input overlaps. With 0 bytes, none.
struct Destination {
  Address address = 0;
  std::int64_t bytes = 0;
};

class Destinations {
 public:
  /// There is one destination for each result, or none at all.
  Destinations(const plan::Plan& plan, Pool& pool, std::span<const Destination> destinations) : pool_(pool) {
    if (!destinations.empty()) find_origins(plan, destinations);
  }

  /// A destination if one fits that slot, and else memory from the pool.
  BufferPtr allocate(plan::Slot slot, std::int64_t bytes, Location source);

  /// The buffer for a result to keep. Live memory may change, so it is copied unless it is the destination. So is a
  /// result that fills little of its buffer, as that of a filter may.
  BufferPtr keep(std::size_t result, const BufferPtr& buffer, std::int64_t bytes) const;

 private:
  struct Offer {
    Destination destination;
    plan::Slots origins{};  // Emptied when one has taken it.
  };

  void find_origins(const plan::Plan& plan, std::span<const Destination> destinations);

  Pool& pool_;
  std::vector<Offer> offers_;
};

}  // namespace keel::detail::runtime
