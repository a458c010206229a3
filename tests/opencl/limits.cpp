// What OpenCL leaves to each device. The device under test is opened as if it had less than it has.
#include "api/session.hpp"
#include "backend/opencl/device.hpp"
#include "keel/keel.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace keel::test {
namespace {

using detail::opencl::Hardware;

const Hardware& hardware_under_test() {
  const auto& all = detail::opencl::hardware();
  return *std::ranges::find(all, context().device().id, [](const Hardware& one) { return one.info.id; });
}

template <class Change>
Context opened_with(Change change) {
  Hardware hardware = hardware_under_test();
  change(hardware);
  const detail::backend::Opened opened{hardware.info, detail::opencl::open_device(hardware, {})};
  return detail::context_of(std::make_shared<detail::Session>(Config{}, opened));
}

template <class T>
std::vector<T> scattered(const Context& own) {
  return own.run(scatter(Array<T>{0, 0}, Array<int>{1, 1, 0}, Array<T>{1, 2, 4}, std::plus<>{})).to_vector();
}

TEST_CASE("a device without doubles says so, and runs what needs none") {
  const Context own = opened_with([](Hardware& hardware) { hardware.has_doubles = false; });
  CHECK(own.run(Array<float>{1, 2} * 0.5F).to_vector() == std::vector{0.5F, 1.0F});
  CHECK_THROWS_WITH(own.run(Array<double>{1, 2} * 0.5), contains("needs doubles"));
  CHECK_THROWS_WITH(own.run(cast<int>(cast<double>(Array<int>{1, 2}) * 0.5)), contains("needs doubles"));
}

TEST_CASE("a device without 64-bit atomics says so, and runs what needs none") {
  const Context own = opened_with([](Hardware& hardware) { hardware.has_wide_atomics = false; });
  CHECK(scattered<int>(own) == std::vector{4, 3});
  CHECK_THROWS_WITH(scattered<std::int64_t>(own), contains("needs 64-bit atomics"));
  CHECK_THROWS_WITH(scattered<double>(own), contains("needs 64-bit atomics"));
}

TEST_CASE("an array beyond the largest buffer is an OutOfMemory that names the limit") {
  const Context own = opened_with([](Hardware& hardware) { hardware.largest_buffer = 1'000'000; });
  CHECK(own.run(iota(125'000)).at(99) == 99);
  CHECK_THROWS_AS(own.run(iota(125'001)), OutOfMemory);
  CHECK_THROWS_WITH(own.run(iota(125'001)), contains("allows 1000000 in one buffer"));
}

TEST_CASE("a launch with more groups than a kernel can number is refused") {
  const auto device = detail::opencl::open_device(hardware_under_test(), {});
  const auto module = device->load(device->compile("__kernel void idle(void) {}"));
  CHECK_THROWS_WITH(module->entry("idle")->launch({.groups = std::int64_t{1} << 31}, {}), contains("too large"));
}

TEST_CASE("a device is chosen by part of its own name, or of its platform's") {
  const std::string name = context().device().name;
  const std::size_t between = name.rfind(" on ");
  CHECK(Context({.device = "opencl:" + name.substr(0, between)}).device().name.starts_with(name.substr(0, between)));
  CHECK(Context({.device = "opencl:" + name.substr(between + 4)}).device().name.ends_with(name.substr(between)));
}

}  // namespace
}  // namespace keel::test
