#include "parsers/qmp.hpp"

#include <nlohmann/json.hpp>

namespace bootfarm {

QmpMessage read_qmp(std::string_view line) try {
  using Kind = QmpMessage::Kind;
  const auto message = nlohmann::json::parse(line);
  if (message.contains("return") && message.contains("id"))
    return {Kind::reply, message.at("id").get<std::string>()};
  const auto event = message.value("event", "");
  const auto data = message.value("data", nlohmann::json::object());
  const auto reason = data.value("reason", "");
  if (event == "RESET" || (event == "SHUTDOWN" && reason.ends_with("reset")))
    return {Kind::reset, {}};
  if (event == "SHUTDOWN" && (reason == "host-signal" || reason == "host-error"))
    return {Kind::host_fault, "QEMU was stopped from outside (" + reason + ")"};
  if (event == "BLOCK_IO_ERROR" && data.value("nospace", false))
    return {Kind::host_fault,
            "no space is left for the guest's disk writes; free some in TMPDIR or /var/tmp"};
  return {};
} catch (const nlohmann::json::exception&) {
  return {};
}

} // namespace bootfarm
