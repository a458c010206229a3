// A process that runs python/peer.py, and answers one line of JSON with another.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "peers/job.hpp"

namespace keel::bench {

class PythonPeer {
 public:
  /// Starts the process and does not wait: it imports its framework, which uses no GPU, while other rows run.
  PythonPeer(const std::string& python, const std::string& framework, const std::string& device);
  PythonPeer(const PythonPeer&) = delete;
  PythonPeer& operator=(const PythonPeer&) = delete;
  ~PythonPeer();

  /// The framework's version, or nothing if it or Python is absent. Waits for the import.
  std::optional<std::string> version();

  /// Null if the framework is absent, or has no version of the job. One job at a time.
  std::unique_ptr<Contender> start(const Job& job);

  /// Null if the process has gone. The bytes of `payload` follow the request's line.
  nlohmann::json ask(const nlohmann::json& request, std::span<const std::byte> payload = {});

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> channel_{nullptr, std::fclose};
  pid_t process_ = 0;
};

}  // namespace keel::bench
