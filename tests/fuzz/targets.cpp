#include "targets.hpp"

#include <fcntl.h>

#include <set>

#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm::fuzz {

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{
      {"console", console},     {"dialects", dialects},
      {"ktap", ktap},           {"journal", journal},
      {"manifest", manifest},   {"qmp", qmp},
      {"formula", formula},     {"specification", specification},
      {"trace", trace},         {"elf", elf},
      {"telnet", telnet},       {"collected", collected},
      {"write-log", write_log}, {"fat", fat},
      {"c-source", c_source},   {"cpio", cpio},
      {"profile", profile},     {"failure-list", failure_list}};
  return all;
}

bool try_input(const Target& target, std::string_view input) try {
  target.take(input);
  return true;
} catch (const InputError&) {
  return false;
}

void expect(bool holds, const char* what) {
  if (!holds)
    throw std::logic_error(std::string("expected that ") + what);
}

Inputs files_in(const std::string& folder, std::string_view ending) {
  std::error_code absent;
  const std::set<fs::path> paths(fs::directory_iterator(fs::path(BOOTFARM_SOURCE) / folder, absent),
                                 {});
  Inputs inputs;
  for (const fs::path& path : paths)
    if (path.string().ends_with(ending))
      inputs.push_back(read_file(path, limits::mib));
  return inputs;
}

fs::path scratch_file(const std::string& name, std::string_view content) {
  static const ScratchFolder folder;
  fs::path file = folder.path() / name;
  write_at(open_output(file, O_CREAT | O_TRUNC), 0, content, file);
  return file;
}

} // namespace bootfarm::fuzz
