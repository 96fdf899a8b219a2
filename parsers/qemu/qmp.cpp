#include "parsers/qemu/qmp.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "models/run/injection.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/monitor_answers.hpp"

namespace bootfarm {

std::string qmp_monitor_command(std::string_view line) {
  return nlohmann::json{{"execute", "human-monitor-command"},
                        {"arguments", {{"command-line", line}}},
                        {"id", "monitor"}}
      .dump();
}

std::string qmp_restore(const std::string& uri) {
  return R"({"execute":"migrate-set-capabilities","id":"restore","arguments":{"capabilities":)"
         R"([{"capability":"x-ignore-shared","state":true}]}})" +
         nlohmann::json{
             {"execute", "migrate-incoming"}, {"id", "restore"}, {"arguments", {{"uri", uri}}}}
             .dump();
}

std::string qmp_command(Order order) {
  if (order == Order::locate_cpus)
    return qmp_monitor_command(registers_question);
  return std::array{R"({"execute":"system_reset"})", R"({"execute":"stop","id":"freeze"})",
                    R"({"execute":"query-memory-size-summary","id":"memory"})"}
      .at(static_cast<size_t>(order));
}

QmpMessage read_qmp(std::string_view line) try {
  using Kind = QmpMessage::Kind;
  const auto message = nlohmann::json::parse(line);
  const std::string answered = message.contains("return") ? message.value("id", "") : "";
  if (answered == "break")
    return {Kind::break_sent, {}};
  if (answered == "monitor")
    return {Kind::answer, message.at("return").get<std::string>()};
  if (answered == "freeze")
    return {Kind::notice, std::string(proof::frozen)};
  if (answered == "memory")
    return {Kind::notice,
            std::string(proof::memory) +
                std::to_string(message.at("return").at("base-memory").get<uint64_t>())};
  if (message.contains("error") && message.value("id", "") == "restore")
    return {Kind::host_fault, "QEMU refuses the checkpoint: " + message["error"].value("desc", "")};
  const auto event = message.value("event", "");
  if (event == "RESUME")
    return {Kind::resumed, {}};
  static const auto no_data = nlohmann::json::object();
  // No copy, which would recurse as deep as the line is nested.
  const auto& data = message.contains("data") ? message["data"] : no_data;
  const auto reason = data.value("reason", "");
  if (event == "RESET" || (event == "SHUTDOWN" && reason.ends_with("reset")))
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
