// leaving WAY: a program that ends in that way, while the driver has work or after it has shut down. See exits.cpp.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <string_view>
#include <thread>

#include "keel/keel.hpp"

using namespace keel;

namespace {

void insist(bool holds) {
  if (!holds) std::abort();
}

/// It is made before the driver is loaded, and so is destroyed after the driver's own static objects.
struct Last {
  ~Last() {
    if (!doubled) return;
    insist(unread.to_vector() == std::vector<float>{2, 3, 4});
    insist(run(sum(unread * 3)) == 27);
    insist((*doubled)(unread).at(2) == 8);
    insist(Context().run(max(unread - 1)) == 3);
  }

  Array<float> unread;
  std::optional<Function<Array<float>(Array<float>)>> doubled;
} last;

/// PoCL generates each kernel's machine code on a thread of its own, after the launch has returned.
void queue_work() {
  last.unread = run(sort(Array<float>{3, 1, 2} + 1));
  usleep(10'000);
}

bool child_throws_and_exits() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      run(sum(Array<float>{1, 2}));
    } catch (const DeviceError&) {
      std::exit(0);
    }
    std::abort();
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view way = argv[1];
  if (way == "exit_on_a_thread") {
    std::thread([] {
      queue_work();
      std::exit(0);
    }).join();
  }
  queue_work();
  if (way == "static_destructor") last.doubled = compile([](ArrayExpr<float> xs) { return xs * 2; });
  if (way == "fork") {
    static const Context destroyed_in_the_child;
    insist(child_throws_and_exits());
  }
}
