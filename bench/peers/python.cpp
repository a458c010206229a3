#include "peers/python.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <system_error>

namespace keel::bench {
namespace {

using nlohmann::json;

bool send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes = bytes.subspan(sent);
  }
  return true;
}

class PythonJob final : public Contender {
 public:
  explicit PythonJob(PythonPeer& peer) : peer_(peer) {}
  ~PythonJob() override {
    try {
      peer_.ask(json::array({"stop"}));
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }

  std::vector<double> sample(const std::vector<Place>& places) override {
    json pairs = json::array();
    for (const Place& place : places) pairs.push_back({place.result, place.index});
    return answer(json::array({"sample", pairs})).get<std::vector<double>>();
  }

  double time(int calls) override { return answer(json::array({"time", calls})).get<double>(); }

 private:
  json answer(const json& request) {
    json reply = peer_.ask(request);
    if (reply.is_null()) throw std::runtime_error("the Python peer has stopped");
    return reply;
  }

  PythonPeer& peer_;
};

}  // namespace

PythonPeer::PythonPeer(const std::string& python, const std::string& framework, const std::string& device) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  channel_.reset(fdopen(ends[0], "r"));

  const std::string script = std::filesystem::read_symlink("/proc/self/exe").replace_filename("python/peer.py");
  const std::array<const char*, 5> arguments{python.c_str(), script.c_str(), framework.c_str(), device.c_str()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int error =
      posix_spawnp(&process_, python.c_str(), &actions, nullptr, const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    process_ = 0;
    std::fprintf(stderr, "no %s peer: %s: %s\n", framework.c_str(), python.c_str(),
                 std::generic_category().message(error).c_str());
  }
}

PythonPeer::~PythonPeer() {
  channel_.reset();  // The script ends with its input.
  if (process_ != 0) waitpid(process_, nullptr, 0);
}

json PythonPeer::ask(const json& request, std::span<const std::byte> payload) {
  const std::string line = request.dump() + '\n';
  const int socket = fileno(channel_.get());
  if (!send_all(socket, std::as_bytes(std::span(line))) || !send_all(socket, payload)) return nullptr;
  std::string text;
  for (int c = 0; (c = std::fgetc(channel_.get())) != '\n';) {
    if (c == EOF) return nullptr;
    text += static_cast<char>(c);
  }
  const json reply = json::parse(text);
  if (reply.contains("error")) throw std::runtime_error("Python peer: " + reply["error"].get<std::string>());
  return reply["value"];
}

std::optional<std::string> PythonPeer::version() {
  const json reply = ask(json::array({"version"}));
  return reply.is_null() ? std::nullopt : std::optional(reply.get<std::string>());
}

std::unique_ptr<Contender> PythonPeer::start(const Job& job) {
  const auto hand_over = [&](const char* name, const char* type, const auto& array) {
    if (!array.empty()) ask(json::array({"receive", name, type, array.size()}), std::as_bytes(std::span(array)));
  };
  hand_over("offsets", "int32", job.offsets);
  hand_over("indices", "int32", job.indices);
  hand_over("values", "float64", job.values);
  if (ask(json::array({"start", job.name, job.rows, job.columns, job.count})) != true) return nullptr;
  return std::make_unique<PythonJob>(*this);
}

}  // namespace keel::bench
