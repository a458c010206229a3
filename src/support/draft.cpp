#include "support/draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>

namespace keel::detail {
namespace {

namespace fs = std::filesystem;

/// Runs `work`, which makes only system calls, and gives its result. Blocking signals would not protect it, since any
/// other thread can take one and end the process. So it runs in a child, which borrows this thread and outlives that.
int run_uninterrupted(const auto& work) {
  std::array<int, 2> ends{};
  check_system_call(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0);
  const Descriptor reader(ends[0]), writer(ends[1]);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // NOLINTNEXTLINE(bugprone-unsafe-functions): `fork` would copy the tables of all our memory
  const pid_t child = vfork();
  if (child == 0) {
    setsid();                       // A signal to the program's whole group must not reach it.
    const int own_result = work();  // The exit status may go to the program's own handler of SIGCHLD.
    _exit(write(writer.number(), &own_result, sizeof own_result) < 0 ? 1 : 0);
  }
  int result = 0;
  if (child < 0) {
    result = work();
  } else {
    waitpid(child, nullptr, 0);
    if (read(reader.number(), &result, sizeof result) < 0) result = ECANCELED;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

}  // namespace

Draft::Draft(const fs::path& target)
    : target_(absolute(target)),
      temporary_(target_.parent_path() / fmt::format(".keel-{}-{:08x}.draft", getpid(), std::random_device()())),
      old_(exists(target_) ? std::optional<FileAttributes>(target_) : std::nullopt),
      file_(open_nameless()) {}

// Some file systems, such as NFS, lack O_TMPFILE. A file that has lost its name cannot get one again, and is copied.
Descriptor Draft::open_nameless() const {
  Descriptor nameless(open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, first_mode()));
  if (nameless) return nameless;
  Descriptor named(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, first_mode()));
  check_system_call(named && unlink(temporary_.c_str()) == 0);
  return named;
}

void Draft::commit() const {
  // Without this, a crash soon after the rename could leave neither the old contents nor the new.
  check_system_call(fsync(file_.number()) == 0);
  const std::string own_path = fmt::format("/proc/self/fd/{}", file_.number());
  const int error = run_uninterrupted([&] { return publish(own_path.c_str()); });
  if (error != 0) throw std::system_error(error, std::generic_category());
}

int Draft::publish(const char* own_path) const noexcept {
  const char* const temporary = temporary_.c_str();
  const bool is_linked = linkat(AT_FDCWD, own_path, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0;
  const Descriptor named(is_linked ? dup(file_.number()) : open(temporary, O_CREAT | O_EXCL | O_WRONLY, first_mode()));
  int error = named ? 0 : errno;
  if (error == 0 && old_ && !old_->pass_to(named.number())) {
    unlink(temporary);
    return copy_into(Descriptor(open(target_.c_str(), O_WRONLY)));
  }
  if (error == 0 && !is_linked) error = copy_into(named);
  if (error == 0 && std::rename(temporary, target_.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary);
  return error;
}

int Draft::copy_into(const Descriptor& other) const noexcept {
  struct stat own {
  }, old{};
  if (!other || fstat(file_.number(), &own) != 0 || fstat(other.number(), &old) != 0) return errno;
  // The room is taken first, so that a full disk leaves the old contents whole.
  if (own.st_size > old.st_size) {
    if (const int error = posix_fallocate(other.number(), old.st_size, own.st_size - old.st_size); error != 0)
      return ftruncate(other.number(), old.st_size) == 0 ? error : errno;
  }
  for (off_t done = 0; done < own.st_size;) {
    const ssize_t count = sendfile(other.number(), file_.number(), &done, static_cast<std::size_t>(own.st_size - done));
    if (count <= 0) return count < 0 ? errno : EIO;
  }
  return ftruncate(other.number(), own.st_size) == 0 && fsync(other.number()) == 0 ? 0 : errno;
}

}  // namespace keel::detail
