#include "parsers/profile/fault_reader.hpp"

#include <fmt/format.h>

#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

/// The stage nearest the middle after which the guest goes on by itself, to a later marker.
size_t middle_stage(const std::vector<Stage>& stages) {
  const size_t middle = (stages.size() - 1) / 2;
  for (size_t distance = 0; distance < stages.size(); ++distance)
    for (const size_t candidate : {middle - distance, middle + distance})
      if (candidate < stages.size() - 1 && !stages[candidate].types() &&
          !stages[candidate].optional)
        return candidate;
  return middle;
}

/// The first path that a shell check names, other than the kernel's own. Most other checks need
/// /tmp.
std::string checked_path(const Profile& profile) {
  static const Pattern path(R"((?:^|[\s'"<=])(/[\w.+-][\w./+-]*))");
  static const Pattern kernels_own(R"(^/(?:proc|sys|dev)\b)");
  for (size_t check = 0; check < profile.shell_checks(); ++check) {
    std::string_view rest = profile.checks->commands[check].command;
    for (auto found = path.groups(rest); !found.empty(); found = path.groups(rest)) {
      // What a check writes under /tmp is not there yet when init starts.
      if (!kernels_own.matches(found[1]))
        return std::string(found[1].starts_with("/tmp/")
                               ? "/tmp"
                               : found[1].substr(0, found[1].find_last_not_of('/') + 1));
      rest.remove_prefix(static_cast<size_t>(found[1].end() - rest.begin()));
    }
  }
  return "/tmp";
}

} // namespace

Fault read_fault(const Value& value, const Profile& profile) {
  const toml::table* raw = value.node().as_table();
  if (raw == nullptr || !raw->contains("name"))
    value.fail(fmt::format("a fault needs a name; use one of: {}", fmt::join(fault_names(), ", ")));
  Fault fault{&fault_types().at(Value(*raw->get("name"), "fault").choice(fault_names())),
              profile.faults.size()};
  auto options = fault.type->options;
  options.emplace_back("probability");
  for (const auto& [key, node] : *raw)
    if (key != "name" && key != "p" &&
        std::find(options.begin(), options.end(), key.str()) == options.end())
      Value(node, "").fail(fmt::format("{} has no option '{}'; use one of: {}", fault.type->name,
                                       key.str(), fmt::join(options, ", ")));
  options.insert(options.end(), {"name", "p"});
  const Table table(value, "[[fault]]", options);
  for (const std::string_view key : fault.type->required)
    table.require(std::string(key), key == "program"  ? R"("dropbear")"
                                    : key == "factor" ? "0.5"
                                                      : R"("2s")");
  table.read("program", fault.program, [](const Value& v) {
    const std::string path = v.text();
    std::string name = path.substr(path.rfind('/') + 1);
    if (name.empty() || name.size() > 255 || printable(name) != name ||
        name.find('\n') != name.npos)
      v.fail("give a program's name, such as dropbear");
    return name;
  });
  table.read("start", fault.start, [](const Value& v) { return v.integer(1, 1'000'000); });
  table.read("factor", fault.factor, [](const Value& v) {
    const double factor = v.node().value_or(0.0);
    if (!(factor >= 1.0 / 128 && factor <= 8))
      v.fail("give a number from 0.01 to 8, such as 0.5 for half the speed");
    return factor;
  });
  table.read("p", fault.probability, &Value::share);
  table.read("probability", fault.probability, &Value::share);
  table.read("stage", fault.stage,
             [&](const Value& v) { return v.place_in(profile.stage_names()); });
  table.read("delay", fault.delay, &Value::duration);
  table.read("path", fault.path, [](const Value& v) {
    std::string path = v.text();
    if (!path.starts_with("/") || path.size() < 2 || path.size() > 1000 ||
        path.find('\n') != std::string::npos)
      v.fail("give a file or a folder in the guest, from /");
    return path;
  });
  table.read("rate", fault.rate, [](const Value& v) {
    if (v.share() == 0)
      v.fail("give a share above 0, such as 0.001");
    return v.share();
  });
  table.read("memory", fault.memory_bytes, [](const Value& v) { return v.size(limits::mib); });
  table.read("disk", fault.disk, [](const Value& v) { return v.integer(1, 1000); });
  table.read("sector", fault.sector,
             [](const Value& v) { return v.integer(0, uint64_t{1} << 50U); });
  if (fault.type->fill_defaults != nullptr)
    fault.type->fill_defaults(fault, {profile.stages.size(), middle_stage(profile.stages),
                                      checked_path(profile), profile.target.likely_memory_bytes()});
  return fault;
}

} // namespace bootfarm
