#include "parsers/qemu/qmp.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "models/faults/fault.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

QmpMessage read_qmp(std::string_view line) try {
  using Kind = QmpMessage::Kind;
  const auto message = nlohmann::json::parse(line);
  if (message.contains("return"))
    return {Kind::answer, {}};
  if (message.contains("error"))
    return {Kind::refusal, message["error"].value("desc", "")};
  const auto event = message.value("event", "");
  if (event == "RESUME")
    return {Kind::resumed, {}};
  static const auto no_data = nlohmann::json::object();
  // No copy, which would recurse as deep as the line is nested.
  const auto& data = message.contains("data") ? message["data"] : no_data;
  const auto reason = data.value("reason", "");
  if (event == "RESET")
    return {Kind::was_reset, {}};
  if (event == "SHUTDOWN" && (reason == "guest-shutdown" || reason == "guest-panic"))
    return {Kind::powered_off, {}};
  if (event == "SHUTDOWN" && reason.ends_with("reset"))
    return {Kind::reset, std::string(reason == "host-qmp-system-reset" ? proof::reset : "")};
  if (event == "SHUTDOWN" && (reason == "host-signal" || reason == "host-error"))
    return {Kind::stopped, "QEMU was stopped from outside (" + reason + ")"};
  if (event == "BLOCK_IO_ERROR" && data.value("nospace", false))
    return {Kind::host_fault,
            "no space is left for the guest's disk writes; free some in TMPDIR or /var/tmp"};
  // These are answers to what the guest asked of its drive, and a real one gives them too.
  static const Pattern guests_own(
      "not permitted|Permission denied|Invalid argument|not supported|No medium");
  if (event == "BLOCK_IO_ERROR" && !guests_own.matches(reason))
    return {Kind::disk_error,
            fmt::format("the host could not {} the guest's disk: {}",
                        data.value("operation", "") == "read" ? "read" : "write to", reason)};
  return {};
} catch (const nlohmann::json::exception&) {
  return {};
}

} // namespace bootfarm
