// Copies between the device and an ordinary vector, whose memory is not pinned.
#include <keel/interop.hpp>

#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

/// Brings an array that is on the device into a vector.
class Download final : public Contender {
 public:
  using Fetch = void (*)(const Context&, const Array<float>&, std::vector<float>&);

  Download(const Config& config, std::int64_t n, Fetch fetch)
      : context_(config), source_(context_.run(noise_array(0, n))), host_(n), fetch_(fetch) {}

  std::vector<double> sample(const std::vector<Place>& places) override {
    time(1);
    std::vector<double> values;
    values.reserve(places.size());
    for (const Place& place : places) values.push_back(host_.at(place.index));
    return values;
  }

  double time(int calls) override {
    return time_batch(
        calls, [&] { fetch_(context_, source_, host_); }, [] {});
  }

 private:
  Context context_;
  Array<float> source_;
  std::vector<float> host_;
  Fetch fetch_;
};

std::vector<Expected> expect_noise(std::int64_t n) {
  return expect_each(n, 0, [](auto i) { return noise(0, i); });
}

Workload download(std::int64_t n, Download::Fetch fetch) {
  return {{"download", 1, n}, expect_noise(n), [=](const Config& config) {
            return std::make_unique<Download>(config, n, fetch);
          }};
}

}  // namespace

/// An Array keeps its copy on the device, so it would move only once. Wrapped memory moves at each run.
Workload upload(std::int64_t n) {
  const auto start = [=](const Config& config) {
    const Context context(config);
    const auto values = std::make_shared<const std::vector<float>>(context.run(noise_array(0, n)).to_vector());
    const Array<float> wrapped = wrap(context, host_memory(values->data(), n, values));
    return keel_side(
        context, [=] { return context.run(wrapped); }, bytes_of(wrapped));
  };
  return {{"upload", 1, n}, expect_noise(n), start};
}

Workload download_to_new_vector(std::int64_t n) {
  return download(
      n, [](const Context& /*context*/, const Array<float>& xs, std::vector<float>& host) { host = xs.to_vector(); });
}

Workload download_in_place(std::int64_t n) {
  return download(n, [](const Context& context, const Array<float>& xs, std::vector<float>& host) {
    context.run_into(host_memory(host.data(), host.size()), xs);
  });
}

}  // namespace keel::bench
