#include "parsers/qemu/block_devices.hpp"

#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "models/errors.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

QemuOptions read_node(const std::string& value) {
  if (!value.starts_with("{"))
    return QemuOptions(value);
  const auto node = std::ranges::count_if(value, [](char c) { return c == '{' || c == '['; }) < 100
                        ? nlohmann::json::parse(value, nullptr, false)
                        : nlohmann::json();
  if (!node.is_object())
    throw InputError("-blockdev has no valid JSON; write it as key=value pairs");
  QemuOptions options;
  const auto flat = node.flatten();
  for (const auto& item : flat.items()) {
    std::string key = item.key().substr(1);
    std::ranges::replace(key, '/', '.');
    if (item.value().is_boolean())
      options.set(key, item.value() == true ? "on" : "off");
    else if (!item.value().is_null())
      options.set(key,
                  item.value().is_string() ? item.value().get<std::string>() : item.value().dump());
  }
  return options;
}

std::string as_drive(const QemuOptions& node, const std::map<std::string, QemuOptions>& nodes) {
  static const Pattern format("^(?:file|raw|qcow2|qcow|qed|vmdk|vdi|vhdx|vpc)$");
  const std::string driver = node.head("driver");
  const auto below = nodes.find(node.get("file").value_or(""));
  const auto file = below != nodes.end()
                        ? below->second.get("filename")
                        : node.get(driver == "file" ? "filename" : "file.filename");
  if (!file || !format.matches(driver) || node.get("offset") || node.get("size") ||
      node.get("backing"))
    throw InputError(fmt::format(
        "-blockdev {} is more than a file and its format, so it cannot be kept from being written "
        "to; use target.disk or -drive, or add read-only=on",
        node.get("node-name").value_or(driver)));
  return QemuOptions("if=none")
      .set("id", node.get("node-name").value_or(""))
      .set("file", *file)
      .set("format", driver == "file" ? "raw" : driver)
      .text();
}

} // namespace

Words without_writable_block_devices(const Words& args) {
  std::map<std::string, QemuOptions> nodes;
  std::map<std::string, bool> is_below_writable;
  for (const auto& [option, value] : qemu_arguments(args))
    if (option == "-blockdev" && value) {
      const QemuOptions node = read_node(*value);
      nodes[node.get("node-name").value_or("")] = node;
      if (const auto below = node.get("file"))
        is_below_writable[*below] = !node.is_on("read-only");
    }
  nodes.erase("");
  Words result;
  for (size_t i = 0; i < args.size(); ++i) {
    if (qemu_option_name(args[i]) != "-blockdev" || i + 1 == args.size()) {
      result.push_back(args[i]);
      continue;
    }
    const std::string& value = args[++i];
    QemuOptions node = read_node(value);
    const auto above = is_below_writable.find(node.get("node-name").value_or(""));
    if (above != is_below_writable.end() && above->second)
      continue;
    if (node.is_on("read-only"))
      result.insert(result.end(), {args[i - 1], value.starts_with("{") ? node.text() : value});
    else if (above != is_below_writable.end())
      result.insert(result.end(), {args[i - 1], node.set("read-only", "on").text()});
    else
      result.insert(result.end(), {"-drive", as_drive(node, nodes)});
  }
  return result;
}

} // namespace bootfarm
