// What QEMU answers, and object code.

#include <fmt/format.h>
#include "host/process/tool.hpp"
#include "models/mechanism/operators.hpp"
#include "parsers/images/cpio.hpp"
#include "parsers/mechanism/debug_info.hpp"
#include "parsers/mechanism/executable.hpp"
#include "parsers/mechanism/site_check.hpp"
#include "parsers/qemu/monitor_answers.hpp"
#include "parsers/qemu/qmp.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

void take_qmp(std::string_view input) {
  const QmpMessage message = read_qmp(input);
  expect(message.kind != QmpMessage::Kind::other || message.text.empty(),
         "what does not matter has no text");

  read_cpu_places(input, {{{0x1000, "idle"}, {0x2000, "end"}}});
  expect(read_machine_time(input).value_or(0s) >= 0s, "no time is negative");
}

Inputs qmp_seeds() {
  return {
      R"({"return": "CPU#0\r\n PC=0000000000001008 X00=0\r\n pc       00002000", "id": "monitor"})",
      R"({"return": "0000000009010000: 0x5e0be100\r\n", "id": "monitor"})",
      "000000000200bff8: 0x0000000001312d00",
      R"({"tm_sec": 5, "tm_min": 1, "tm_hour": 0, "tm_mday": 1})",
      R"({"return": {"base-memory": 134217728}, "id": "memory"})",
      R"({"error": {"class": "GenericError", "desc": "no"}, "id": "restore"})",
      R"({"event": "SHUTDOWN", "data": {"guest": true, "reason": "guest-reset"}})",
      R"({"event": "BLOCK_IO_ERROR", "data": {"nospace": true, "action": "stop"}})"};
}

void take_elf(std::string_view input) {
  const mechanism::Code code = mechanism::read_executable(std::string(input));
  expect(code.offset + code.bytes.size() <= input.size(), "the code lies in the file");
  mechanism::LineTable(std::string(input)).find(code.address);
  for (const mechanism::Function& function : code.functions)
    for (const mechanism::Site& site : find_sites(code, function))
      for (const auto& [address, bytes] : site.patches)
        expect(address >= function.address &&
                   address + bytes.size() <= function.address + function.size,
               "a patch lies in its function");
}

Inputs elf_seeds() {
  Inputs seeds;
  const fs::path source =
      scratch_file("seed.c", files_in("tests/data/programs", "constructs.c").at(0));
  const fs::path program = source.parent_path() / "seed";
  for (const auto& [name, flag] : std::initializer_list<std::pair<const char*, const char*>>{
           {"cc", "-g"},
           {"cc", "-O2"},
           {"cc", "-s"},
           {"aarch64-linux-gnu-gcc", "-g"},
           {"arm-linux-gnueabihf-gcc", "-g"},
           {"arm-linux-gnueabihf-gcc", "-marm"},
           {"riscv64-linux-gnu-gcc", "-g"}}) {
    const ToolResult compiler =
        capture({require_tool(name, "gcc"), flag,
                 "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096", "-o", program, source});
    expect(compiler.succeeded, "the seed compiles");
    seeds.push_back(read_file(program, limits::mib));
  }
  return seeds;
}

/// Any class of site is tried at each position.
void take_c_source(std::string_view input) {
  using namespace mechanism;
  const CSource source{std::string(input)};
  for (uint32_t place = 0; place < 2000; ++place) {
    const CSource::Position position{1 + place / 40, place % 40};
    Site site{.kind = static_cast<Operator>(place % operator_count),
              .patches = {{0}, {1}},
              .shape = {std::vector<uint64_t>(1 + place % 3), 0, {1}}};
    confirm_site(site, source, [&](uint64_t address) {
      return CSource::Position{position.line + static_cast<uint32_t>(address), position.column};
    });
    const CSource::Statement* statement = source.statement_at(position);
    expect(statement == nullptr || statement->begin <= statement->end,
           "a statement ends after it begins");
  }
}

Inputs c_source_seeds() {
  return files_in("tests/data/programs", ".c");
}

void take_cpio(std::string_view input) {
  FileTree tree;
  expect(read_cpio(input, tree).size() <= input.size(), "the rest is part of the input");
  for (const auto& [name, target] : tree.links)
    if (const auto found = tree.resolve(name))
      expect(tree.files.contains(*found), "a link leads to a file or nowhere");
}

Inputs cpio_seeds() {
  const auto member = [](const std::string& name, unsigned mode, std::string content) {
    std::string head = fmt::format("070701{:08x}{:08x}{:016x}{:08x}{:08x}{:08x}{:032x}{:08x}{:08x}",
                                   1, mode, 0, 2, 0, content.size(), 0, name.size() + 1, 0) +
                       name;
    head.resize(head.size() / 4 * 4 + 4);
    content.resize((content.size() + 3) / 4 * 4);
    return head + content;
  };
  return {member("bin/a", 0100755, "text") + member("sbin", 0120777, "bin") +
          member("b", 0120777, "/sbin/../sbin/a") + member("TRAILER!!!", 0, "")};
}

} // namespace

const Target c_source{take_c_source, c_source_seeds};
const Target cpio{take_cpio, cpio_seeds};
const Target qmp{take_qmp, qmp_seeds};
const Target elf{take_elf, elf_seeds};

} // namespace bootfarm::fuzz
