// What QEMU answers, and object code.

#include "host/process/tool.hpp"
#include "models/mechanism/operators.hpp"
#include "parsers/mechanism/executable.hpp"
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
  for (const char* flag : {"-O0", "-O2", "-s"}) {
    const ToolResult compiler =
        capture({require_tool("cc", "gcc"), flag, "-Wl,-z,noseparate-code,-z,norelro", "-o",
                 program, source});
    expect(compiler.succeeded, "the seed compiles");
    seeds.push_back(read_file(program, limits::mib));
  }
  return seeds;
}

} // namespace

const Target qmp{take_qmp, qmp_seeds};
const Target elf{take_elf, elf_seeds};

} // namespace bootfarm::fuzz
