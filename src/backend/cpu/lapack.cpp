// Factors of one large matrix by the system's LAPACK, which is opened when a plan first wants it.
#include <bit>
#include <cstring>

#include "backend/cpu/launchers.hpp"
#include "support/shared_library.hpp"

namespace keel::detail::cpu {
namespace {

/// Fortran takes everything by address, and the length of a text last.
struct Routines {
  void (*gesv)(const int* n, const int* sides, void* a, const int* a_pitch, int* pivots, void* b, const int* b_pitch,
               int* status);
  void (*potrf)(const char* triangle, const int* n, void* a, const int* pitch, int* status, std::size_t length);
};

struct Api {
  Routines of_float, of_double;
};

/// It is never closed, since it may have started threads.
Api open_api() {
  const auto* const library = new SharedLibrary("liblapack.so.3");
  Api api{};
  library->bind(api.of_float.gesv, "sgesv_");
  library->bind(api.of_float.potrf, "spotrf_");
  library->bind(api.of_double.gesv, "dgesv_");
  library->bind(api.of_double.potrf, "dpotrf_");
  return api;
}

/// Null if the library is absent.
const Api* api() {
  static const Api* const opened = open_or_warn(open_api, "large linear systems");
  return opened;
}

class FactorLauncher final : public runtime::Launcher {
 public:
  FactorLauncher(const Job& job, const plan::LibraryCall& call) : job_(job), call_(call) {}

  void run(const runtime::Invocation& invocation) override {
    if (job_.runtime.is_dry_run()) return;
    const auto word = [&](ir::Id argument) { return invocation.arguments[argument].word; };
    const std::int64_t bytes = size_of(job_.kernel.arguments[call_.to[0]].type);
    const auto n = static_cast<int>(word(call_.sizes[0]));
    const auto sides = ir::from_word<std::int64_t>(word(call_.sizes[1]));
    job_.runtime.device().copy(word(call_.to[0]), word(call_.from[0]), invocation.space[0] * bytes);
    if (n == 0) return;
    if (sides > std::numeric_limits<int>::max())
      fail(ErrorKind::usage, job_.kernel.source, "solve takes fewer than 2^31 right sides");

    auto* const matrix = std::bit_cast<char*>(word(call_.to[0]));
    const Routines& routines = bytes == 4 ? api()->of_float : api()->of_double;
    const auto count = static_cast<int>(sides);
    std::vector<int> pivots(static_cast<std::size_t>(n));
    int status = 0;
    const auto factorise = [&] {
      std::get<ir::Factorise>(call_.routine).is_cholesky
          ? routines.potrf("L", &n, matrix, &n, &status, 1)
          : routines.gesv(&n, &count, matrix, &n, pivots.data(), matrix + bytes * n * n, &n, &status);
    };
    job_.runtime.launch_library("LAPACK", 1, factorise);
    std::memcpy(matrix + bytes * n * (n + sides), &status, sizeof status);
  }

  [[nodiscard]] std::string describe() const override { return "LAPACK"; }

 private:
  Job job_;
  const plan::LibraryCall& call_;
};

}  // namespace

bool has_lapack() { return api() != nullptr; }

LauncherPtr make_factor_launcher(const Job& job, const plan::LibraryCall& call) {
  return std::make_unique<FactorLauncher>(job, call);
}

}  // namespace keel::detail::cpu
