#include "host/powercut/recorded_secrets.hpp"

#include "models/errors.hpp"

#include <fcntl.h>

namespace bootfarm {
namespace {

// A shorter word is all over any disk.
constexpr size_t shortest_secret = 4;

std::vector<std::string_view> typed_lines(const Stage& stage) {
  return some_lines(stage.send, SIZE_MAX, true);
}

} // namespace

std::vector<SecretPlace> copy_without_secrets(const Fd& data, const fs::path& copy,
                                              const std::vector<Stage>& stages,
                                              const std::vector<size_t>& secret_stages) {
  const Fd output = open_output(copy, O_CREAT | O_TRUNC);
  std::vector<SecretPlace> places;
  std::string piece;
  for (uint64_t offset = 0;; offset += limits::mib) {
    // It runs on into the next piece, since a secret may lie across the two.
    piece +=
        read_at(data, offset + piece.size(), limits::mib + limits::typed_line_bytes - piece.size());
    if (piece.empty())
      return places;
    for (const size_t stage : secret_stages)
      for (size_t line = 0; const std::string_view typed : typed_lines(stages.at(stage))) {
        const std::string_view secret = trim(typed);
        for (size_t at = 0;
             secret.size() >= shortest_secret && (at = piece.find(secret, at)) < limits::mib;) {
          places.push_back({offset + at, stage, line});
          piece.replace(at, secret.size(), secret.size(), '\0');
        }
        ++line;
      }
    write_at(output, offset, std::string_view(piece).substr(0, limits::mib), copy);
    piece.erase(0, limits::mib);
  }
}

Fd copy_with_secrets(const fs::path& data, const std::vector<SecretPlace>& places,
                     const std::vector<Stage>& stages) {
  const fs::path name = "a copy of the recording";
  Fd copy = make_scratch_file();
  uint64_t size = 0;
  read_pieces(data, [&](std::string_view piece) {
    write_at(copy, std::exchange(size, size + piece.size()), piece, name);
  });
  for (const auto& [offset, stage, line] : places)
    if (stage < stages.size() && line < typed_lines(stages[stage]).size() && offset < size)
      write_at(copy, offset, trim(typed_lines(stages[stage])[line]), name);
  return copy;
}

} // namespace bootfarm
