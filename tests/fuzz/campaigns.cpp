// A campaign's files, as far as every report that is made of them.

#include <endian.h>
#include <zlib.h>
#include <zstd.h>

#include "host/campaign/console_codec.hpp"
#include "host/campaign/journal.hpp"
#include "host/campaign/manifest_file.hpp"
#include "host/campaign/merging.hpp"
#include "models/errors.hpp"
#include "reports/campaign/report.hpp"
#include "reports/formats/formats.hpp"
#include "targets.hpp"

namespace bootfarm::fuzz {
namespace {

constexpr size_t frame_header = 11;

const std::string& kept(const std::string& name) {
  static std::map<std::string, Inputs> files;
  if (!files.contains(name))
    files[name] = files_in("tests/data/format-1/campaign", name);
  return files[name].at(0);
}

void report_on(std::string_view manifest_text, std::string_view entries) {
  scratch_file("manifest.json", manifest_text);
  const Series series = load_series({{scratch_file("journal.msgpack", entries).parent_path()}});
  const Summary summary = summarise(series);
  const Document document{
      {conclude({series, summary, "runs", [](uint64_t /*run*/) { return ""; }})}};
  as_text(document, {80});
  for (const auto write : {as_html, as_markdown, as_junit, as_kcidb})
    write(document);
  CsvColumns columns;
  columns.add(series.manifest());
  csv_rows(series, columns, [](std::string_view /*row*/) {});
}

/// No mutation would get past a checksum.
std::string with_checksums(std::string entries) {
  for (size_t at = 0; at + frame_header <= entries.size();) {
    uint32_t word = 0;
    entries.copy(reinterpret_cast<char*>(&word), sizeof word, at + 7);
    const auto payload = std::string_view(entries).substr(at + frame_header, be32toh(word));
    word = htobe32(static_cast<uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(payload.data()), payload.size())));
    std::copy_n(reinterpret_cast<const char*>(&word), sizeof word, &entries[at + 2]);
    at += frame_header + payload.size();
  }
  return entries;
}

std::string zstd_frame(std::string_view content) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  return frame;
}

void take_journal(std::string_view input) {
  for (const std::string& entries : {std::string(input), with_checksums(std::string(input))}) {
    const JournalScan scan = read_journal(scratch_file("journal.msgpack", entries), {},
                                          [](const JournalEntry& /*entry*/) {});
    expect(scan.sound_bytes <= entries.size(), "the sound part lies within the file");
  }
  report_on(kept("manifest.json"), with_checksums(std::string(input)));

  // The same bytes, as the times of a stored console.
  const std::string block = std::string(8, '\0') + zstd_frame(input) + zstd_frame("some text\n");
  try {
    console_stream(scratch_file("consoles.zst", block), {0, block.size()});
  } catch (const InputError&) {
    // As most are.
  }
}

Inputs journal_seeds() {
  RunRecord slow{.run = 1, .outcome = {Verdict::fail, FailureClass::timeout, "late"}};
  slow.outcome.late_by = 1s;
  return {kept("journal.msgpack"), encode_entry(slow) + encode_entry(StopRecord{}),
          std::string("\x91\x96\x00\x05\x00\xc3\x04\xa0", 8)};
}

} // namespace

const Target journal{take_journal, journal_seeds};
const Target manifest{[](std::string_view input) { report_on(input, kept("journal.msgpack")); },
                      [] { return Inputs{kept("manifest.json")}; }};

} // namespace bootfarm::fuzz
