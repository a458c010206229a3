#include "backend/cuda/graphs.hpp"

#include <fmt/format.h>

#include <map>
#include <optional>

#include "codegen/embedded.hpp"
#include "support/forks.hpp"

namespace keel::detail::cuda {

std::shared_mutex& capture_mutex(CUdevice device) {
  static Mutex mutex;
  // A forked child gets new ones, since a thread of its parent may hold the old. Static arrays may need them to the
  // end.
  static auto* const all = new std::map<std::pair<CUdevice, std::uint32_t>, std::shared_mutex>;
  const std::scoped_lock lock(mutex);
  return (*all)[{device, fork_depth()}];
}

#if KEEL_CUDA_IS_RECENT
namespace {

class Graph final : public runtime::Recording {
 public:
  // The stream is in its state of capture only when nothing more can throw.
  Graph(Stream& stream, bool repeats) : Graph(stream) {
    const Stream::Current current(stream_);
    driver().check(driver().cuGraphCreate(&graph_, 0), "creating a graph");
    driver().check(driver().cuStreamCreate(&capturing_, CU_STREAM_NON_BLOCKING), "creating a stream");
    // Relaxed, since the pool may allocate and a kernel may be loaded meanwhile.
    driver().check(driver().cuStreamBeginCaptureToGraph(capturing_, repeats ? add_loop() : graph_, nullptr, nullptr, 0,
                                                        CU_STREAM_CAPTURE_MODE_RELAXED),
                   "starting to record a loop");
    diversion_.emplace(stream_, capturing_);
  }

  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // The driver keeps what queued replays still need.
  ~Graph() override {
    const Stream::Current current(stream_);
    if (diversion_) end_capture();
    if (capturing_ != nullptr) driver().cuStreamDestroy(capturing_);
    if (executable_ != nullptr) driver().cuGraphExecDestroy(executable_);
    if (graph_ != nullptr) driver().cuGraphDestroy(graph_);
  }

  [[nodiscard]] ir::Word condition() const override { return condition_; }

  void finish() override {
    const Stream::Current current(stream_);
    driver().check(end_capture(), "recording a loop");
    driver().check(driver().cuGraphInstantiateWithFlags(&executable_, graph_, 0), "preparing a loop");
  }

  void replay() override {
    const Stream::Current current(stream_);
    driver().check(driver().cuGraphLaunch(executable_, stream_.handle()), "replaying a loop");
  }

 private:
  explicit Graph(Stream& stream) : stream_(stream), capture_lock_(capture_mutex(stream.device())) {}

  /// Gives its body.
  CUgraph add_loop() {
    CUcontext context = nullptr;
    driver().cuCtxGetCurrent(&context);
    driver().check(
        driver().cuGraphConditionalHandleCreate(&condition_, graph_, context, 1, CU_GRAPH_COND_ASSIGN_DEFAULT),
        "creating a loop's condition");
    CUgraphNodeParams loop{};
    loop.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    loop.conditional = {condition_, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, context};
    CUgraphNode node = nullptr;
    driver().check(driver().cuGraphAddNode_v2(&node, graph_, nullptr, nullptr, 0, &loop), "creating a loop");
    return *loop.conditional.phGraph_out;
  }

  // The driver frees the graph of a capture that has failed, even a loop's body, which its node still points to. So
  // `graph_` must then not be destroyed.
  CUresult end_capture() {
    diversion_.reset();
    CUgraph same = nullptr;
    const CUresult result = driver().cuStreamEndCapture(capturing_, &same);
    capture_lock_.unlock();
    if (result != CUDA_SUCCESS) graph_ = nullptr;
    return result;
  }

  Stream& stream_;
  std::shared_lock<std::shared_mutex> capture_lock_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
  CUgraphConditionalHandle condition_ = 0;
  CUstream capturing_ = nullptr;
  std::optional<Stream::Diversion> diversion_;
};

class Recorder final : public runtime::Recorder {
 public:
  explicit Recorder(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) {}

  std::unique_ptr<runtime::Recording> record(bool repeats) override {
    return std::make_unique<Graph>(*stream_, repeats);
  }

  [[nodiscard]] std::string end_round_source(bool repeats) const override {
    return fmt::format("#define REPEATS {:d}\n{}", repeats, codegen::kernel_file("cuda/end_round.h"));
  }

 private:
  std::shared_ptr<Stream> stream_;
};

}  // namespace

std::unique_ptr<runtime::Recorder> make_recorder(std::shared_ptr<Stream> stream) {
  return driver().cuGraphCreate != nullptr ? std::make_unique<Recorder>(std::move(stream)) : nullptr;
}
#else
std::unique_ptr<runtime::Recorder> make_recorder(std::shared_ptr<Stream> /*stream*/) { return nullptr; }
#endif

}  // namespace keel::detail::cuda
