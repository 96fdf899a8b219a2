#pragma once

#include <nlohmann/json.hpp>

#include "host/files.hpp"

namespace bootfarm {

/// Asks QEMU one thing at a time, and waits for each answer.
class QmpDialogue {
public:
  explicit QmpDialogue(const Fd& socket) : socket_(&socket) {}

  /// Sends `file` along, if given. Throws HostError on an error, and if no answer comes.
  nlohmann::json ask(const std::string& command,
                     const nlohmann::json& arguments = nlohmann::json::object(),
                     const Fd* file = nullptr);

  /// What QEMU has said unasked since the last answer. It does not wait.
  std::string events();

private:
  std::string next_line();

  const Fd* socket_;
  std::string unread_;
};

} // namespace bootfarm
