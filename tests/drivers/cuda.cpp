// How Keel uses CUDA's libraries, with a mock driver and the real NVRTC.
#include "backend/cuda/driver.hpp"
#include "keel/keel.hpp"
#include "support/shared_library.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

namespace fs = std::filesystem;
using detail::cuda::driver;

TEST_CASE("a thread's current context is left as it was, even if it had none", "[current_context]") {
  CUcontext own = reinterpret_cast<CUcontext>(GENERATE(0, 0x200));
  driver().cuCtxSetCurrent(own);
  const auto current = [] {
    CUcontext context = nullptr;
    driver().cuCtxGetCurrent(&context);
    return context;
  };
  {
    const Context context({.device = "cuda", .strategies = {{"graphs", "on"}}, .profile = GENERATE(false, true)});
    CHECK(current() == own);
    static_cast<void>(
        context.run(for_loop(0, 100, Array<int>{1, 2}, [](auto, auto xs) { return xs + 1; })).to_vector());
    CHECK(current() == own);
  }
  CHECK(current() == own);
}

TEST_CASE("an NVRTC off the loader's path compiles with the builtins beside it", "[moved_nvrtc]") {
  const std::string name = "libnvrtc.so." + std::to_string(CUDA_VERSION / 1000);
  const Folder folder;
  for (const fs::path& file : fs::directory_iterator(KEEL_CUDA_LIBRARY_DIR)) {
    if (file.filename() == name) fs::create_symlink(file, folder / name);
    if (file.filename().string().starts_with("libnvrtc-builtins.so.")) fs::copy(file, folder / file.filename());
  }
  const detail::SharedLibrary loaded_as_pytorch_does(folder / name);

  const Context context({.device = "cuda"});
  context.run(Array<int>{1, 2} + 1);
  CHECK(context.stats().kernels_compiled == 1);
  CHECK_THAT(content_of("/proc/self/maps"), contains(folder / "libnvrtc-builtins"));
}

TEST_CASE("a GPU on which CUB's kernels do not load gets Keel's own sort, with one warning", "[no_cub_code]") {
  const Context context({.device = "cuda"});
  const std::vector<std::string> warnings = warnings_of([&] {
    CHECK_THAT(context.explain(sort(Array<int>{2, 1})), !contains("cub"));
    CHECK_THAT(context.explain(sort(Array<float>{2, 1})), !contains("cub"));
  });
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains("75 in KEEL_CUB_ARCHITECTURES"));
}

}  // namespace
}  // namespace keel::test
