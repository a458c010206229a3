// What the host pays: copies to and from the device, and the latency of calls.
#include "rows/table.hpp"

namespace keel::bench {

void add_host_copies(Table& table) {
  const auto add = [&](const std::string& name, Workload (*make)(std::int64_t)) {
    table.add(
        {"-", "copy: " + name, [make, n = table.n] { return make(n); }, {versus(Peer::pinned, 0.8)}, Traffic::other});
  };
  add("to the device", upload);
  add("back, to a new vector", download_to_new_vector);
  add("back, to the caller's memory", download_in_place);
}

void add_latencies(Table& table) {
  const auto within = [](const std::string& name, const Make& make, double seconds) {
    return Row{"-", "latency: " + name, make, {}, Traffic::other, false, seconds};
  };
  const auto beside = [](const std::string& name, const Make& make, const Target& target) {
    return Row{"-", "latency: " + name, make, {target}, Traffic::other};
  };
  const auto small_call = [] { return saxpy({1000}); };
  const auto one_kernel = [] { return first_call(Cache::empty); };
  if (table.backend == "cpu") table.add_as_it_is(within("call on 1000 elements", small_call, 3e-6));
  table.add(beside("call, vs empty launch", small_call, versus(Peer::cub, 0.5, empty_launch)));
  table.add(within("run of 10 fresh nodes", fresh_expression, 25e-6));
  table.add(within("first call, empty cache", one_kernel, 0.3));
  table.add(within(
      "first call, disk cache", [] { return first_call(Cache::on_disk); }, 10e-3));
  // Compiled one after another, the ratio would be 1/8.
  table.add(beside("compile 8 kernels, vs 1", first_call_of_eight, versus(Peer::keel, 0, one_kernel)));
  const Target linear = versus(Peer::keel, 1.0 / 12, [] { return planning(100); });
  table.add(beside(
      "plan 1000 nodes, vs 100", [] { return planning(1000); }, linear));
}

}  // namespace keel::bench
