#include "backend/cpu/threads.hpp"

#include <unistd.h>

namespace keel::detail::cpu {

bool is_forked() {
  static const pid_t first_to_use_threads = getpid();
  return getpid() != first_to_use_threads;
}

}  // namespace keel::detail::cpu
