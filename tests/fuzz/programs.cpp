// The target for saved programs. An input is a file without its first line, which is put back with the right checksum.
//
// A program that loads is also called, in a child process, since it may loop for ever. scripts/fuzz has its kernels
// compiled with AddressSanitizer.
#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <random>

#include "api/program.hpp"
#include "fuzz/targets.hpp"
#include "io/signature.hpp"
#include "keel/keel.hpp"
#include "saved/sealing.hpp"
#include "support/folder.hpp"
#include "support/host_memory.hpp"

namespace keel::test::fuzz {
namespace {

const Context& cpu() {
  static const Context context({.device = "cpu"});
  return context;
}

/// Small arrays of small numbers, which differ from program to program.
detail::Values arguments_for(const detail::Signature& signature, std::minstd_rand random) {
  const std::int64_t usual_extent = 2 + random() % 5;
  detail::Values arguments;
  for (const detail::Signature::Item& item : signature.parameters) {
    std::vector<std::int64_t> shape(item.rank, item.rank > 3 ? 2 : usual_extent);
    if (!shape.empty() && random() % 4 == 0) shape[random() % item.rank] = static_cast<std::int64_t>(random() % 40);
    const std::int64_t count = detail::element_count(shape, {});
    for (const detail::Type type : detail::fields_of_element(item.element)) {
      const std::shared_ptr<void> data = detail::allocate_host(count * size_of(type), {});
      for (std::int64_t i = 0; i < count; ++i) {
        const auto number = detail::ir::to_word(random() % 8 == 0 ? static_cast<std::int64_t>(random() % 9) - 1 : i);
        detail::ir::store_word(type, data.get(), i, detail::ir::cast_word(detail::Type::i64, type, number));
      }
      arguments.push_back(
          detail::store(shape, count, {&type, 1}, std::array<std::shared_ptr<const void>, 1>{data}, {})[0]);
    }
  }
  return arguments;
}

void call_on(const char* device, const std::filesystem::path& file, std::uint32_t seed) {
  const auto program =
      detail::load_program(Context({.device = device, .threads = 1, .memory_limit = 16 << 20}), file, nullptr);
  try {
    const detail::Values data = arguments_for(program->signature(), std::minstd_rand(seed));
    for (const detail::Value& result : call_program(*program, program->checked_arguments(data)))
      storage_of(result).on_host();
  } catch (const DeviceError&) {
    throw;
  } catch (const Error&) {
    // Any program may fail.
  }
}

void call_in_child(const std::filesystem::path& file, std::uint32_t seed) {
  constexpr unsigned max_seconds = 5;
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(max_seconds);
    [&]() noexcept {
      for (const char* device : {"interpreter", "cpu"}) call_on(device, file, seed);
    }();
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM))
    throw std::runtime_error("a program that loaded has crashed");
}

bool loads_program(std::string_view body) {
  const MemoryFile file(sealed(std::string(body), 2));
  if (!succeeds([&] { detail::load_program(cpu(), file.path(), nullptr); })) return false;
  call_in_child(file.path(), static_cast<std::uint32_t>(std::hash<std::string_view>()(body)));
  return true;
}

std::string saved(const auto& program) {
  const Folder folder;
  cpu().compile(program).save(folder / "seed");
  return body_of(content_of(folder / "seed"));
}

/// Small ones load many times as fast as the fixture, which has every kind of node.
Seeds program_seeds() {
  using VectorExpr = ArrayExpr<int>;
  using GridExpr = ArrayExpr<int, 2>;
  const auto blur = [](auto, auto u) {
    return stencil(u, Boundary::constant(1), [](auto at) { return at(0, 0) + at(1, -1); });
  };
  const auto halved = [](auto x) {
    return while_loop(
        x, [](auto y) { return y > 1; }, [](auto y) { return y >> 1; });
  };
  return {body_of(content_of(KEEL_FIXTURES "/format_1/everything.keel")),
          saved([](Expr<std::complex<float>> z) { return z * z; }),
          saved([](VectorExpr xs) {
            return xs / Array<int>{1, 2};
          }),
          saved([](VectorExpr xs) { return sort(filter(xs, [](auto x) { return x > 0; })); }),
          saved([](VectorExpr xs) { return scatter(xs, xs, xs, std::plus<>{}); }),
          saved([](VectorExpr xs) { return exclusive_scan(xs, Segments::from_offsets(xs), 0, std::plus<>{}); }),
          saved([](VectorExpr xs) { return fold(xs, Segments::from_offsets(xs), 0, std::plus<>{}); }),
          saved([](VectorExpr xs) { return map(xs, [&](auto x) { return sum(xs * x); }); }),
          saved([](VectorExpr xs) { return map(xs, [&](auto x) { return sort(cumsum(xs * x)); }); }),
          saved([](VectorExpr xs) { return std::get<0>(flat_map(xs, [](auto x) { return cumsum(fill(x & 7, x)); })); }),
          saved([&](VectorExpr xs) { return map(xs, halved); }),
          saved([](VectorExpr xs, Expr<bool> c) {
            return cond(
                c, [&] { return xs; }, [&] { return reverse(xs); });
          }),
          saved([](VectorExpr xs) {
            return while_loop(
                xs, [](auto u) { return any(u > 0); }, [](auto u) { return u - 1; });
          }),
          saved([](GridExpr xs) {
            return update(xs, 1, Range{0, 2}, slice(xs, Range{0, 2}, 1));
          }),
          saved([](GridExpr xs) { return flatten(transpose(xs)); }),
          saved([](ArrayExpr<float, 2> a, ArrayExpr<float> b) { return solve(cholesky(a), b); }),
          saved([](GridExpr xs) { return xs - replicate(fold(xs, Axis{1}, 0, std::plus<>{}), Axis{1}, xs.extent(1)); }),
          saved([&](GridExpr xs, Expr<int> rounds) { return for_loop(0, rounds, xs, blur); })};
}

}  // namespace

const Target programs{"program", loads_program, program_seeds};

}  // namespace keel::test::fuzz
