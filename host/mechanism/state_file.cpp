#include "host/mechanism/state_file.hpp"

#include <fcntl.h>

#include <cstring>

#include <zstd.h>

#include "models/errors.hpp"

namespace bootfarm::mechanism {
namespace {

constexpr size_t frame_states = 8192;
// The hashes do not compress, so looking hard for matches only holds the tracer up.
constexpr int quick_level = -10;
constexpr size_t largest_packed = ZSTD_COMPRESSBOUND(frame_states * sizeof(State));

} // namespace

StateWriter::StateWriter(fs::path path)
    : path_(std::move(path)), file_(open_output(path_, O_CREAT | O_TRUNC)) {}

void StateWriter::add(States states) {
  while (!states.empty()) {
    const States part = states.first(std::min(states.size(), frame_states - pending_.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    states = states.subspan(part.size());
    if (pending_.size() == frame_states)
      write_frame();
  }
}

void StateWriter::write_frame() {
  std::string frame(sizeof(uint32_t) + largest_packed, '\0');
  const auto size = static_cast<uint32_t>(
      ZSTD_compress(frame.data() + sizeof(uint32_t), largest_packed, pending_.data(),
                    pending_.size() * sizeof(State), quick_level));
  std::memcpy(frame.data(), &size, sizeof size);
  frame.resize(sizeof size + size);
  write_at(file_, size_, frame, path_);
  size_ += frame.size();
  pending_.clear();
}

void StateWriter::finish() {
  if (!pending_.empty())
    write_frame();
  // An empty frame, so that a file that is cut short is noticed.
  write_frame();
  make_durable(file_, path_);
}

States StateReader::next() {
  uint32_t size = 0;
  read_at(file_, offset_, sizeof size).copy(reinterpret_cast<char*>(&size), sizeof size);
  const std::string frame =
      read_at(file_, offset_ + sizeof size, std::min<size_t>(size, largest_packed));
  states_.resize(frame_states);
  const size_t bytes =
      ZSTD_decompress(states_.data(), frame_states * sizeof(State), frame.data(), frame.size());
  const bool is_unpacked = size > 0 && ZSTD_isError(bytes) == 0;
  const States states = States(states_).first(is_unpacked ? bytes / sizeof(State) : 0);
  if (!is_unpacked ||
      std::ranges::any_of(states, [](const State& state) { return state.kind > trace_arets; }))
    throw InputError(path_.string() +
                     " is damaged; remove it, and `bootfarm mechanism trace` makes it anew");
  offset_ += states.empty() ? 0 : sizeof size + size;
  return states;
}

} // namespace bootfarm::mechanism
