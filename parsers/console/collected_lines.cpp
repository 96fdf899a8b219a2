#include "parsers/console/collected_lines.hpp"

#include <fmt/core.h>

#include "models/limits.hpp"
#include "models/run/wrap_up_order.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

// "bf07>" marks a line of the eighth file.
constexpr std::string_view mark_form = "bf00>";

bool starts_mark(std::string_view text) {
  return std::equal(text.begin(), text.end(), mark_form.begin(), [](char given, char wanted) {
    return wanted == '0' ? given >= '0' && given <= '9' : given == wanted;
  });
}

} // namespace

std::string collecting(std::string_view command, size_t file) {
  // The byte past the limit shows that there was more. The quotes keep the echo from being a mark.
  // A line that the limit has cut is blotted out, since the rest of a secret would not be masked.
  return fmt::format(
      "echo; ( (echo @@; sh -c {} 2>&1) | tail -c {}; echo) | "
      "sed -e \"1{{/^@@*\\$/d;s/./#/g;}}\" -e \"s/^/bf{:02}\"\">/\"",
      shell_quote(command), limits::collected_bytes + 1, file);
}

std::string CollectedLines::sift(std::string_view bytes, const Sink& sink) {
  std::string rest;
  while (!bytes.empty()) {
    if (!file_ && at_line_start_) {
      held_ += bytes.front();
      bytes.remove_prefix(1);
      if (!starts_mark(held_)) {
        at_line_start_ = held_.ends_with('\n');
        rest += std::exchange(held_, {});
      } else if (held_.size() == mark_form.size()) {
        file_ = std::stoul(std::exchange(held_, {}).substr(2));
      }
      continue;
    }
    const size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    std::string piece(bytes.substr(0, length));
    bytes.remove_prefix(length);
    at_line_start_ = piece.ends_with('\n');
    if (!file_) {
      rest += piece;
      continue;
    }
    // The guest's terminal puts a CR before each line end.
    piece.insert(0, std::exchange(holds_cr_, piece.ends_with('\r')) ? "\r" : "");
    if (holds_cr_ || piece.ends_with("\r\n"))
      piece.erase(piece.rfind('\r'), 1);
    sink(*file_, piece);
    if (at_line_start_)
      file_.reset();
  }
  return rest;
}

std::string StreamSifter::sift(const StreamItem& item) {
  if (item.kind == StreamItem::Kind::wrap_up) {
    names_ = WrapUpOrder::from_text(item.data).files;
    files_.resize(names_.size());
    lines_.emplace();
  }
  if (item.kind != StreamItem::Kind::bytes)
    return {};
  if (!lines_ || names_.empty())
    return item.data;
  return lines_->sift(item.data, [&](size_t file, std::string_view bytes) {
    if (file < files_.size())
      files_[file] += bytes;
  });
}

std::optional<std::string> StreamSifter::file(size_t place) const {
  std::string_view text = files_.at(place);
  if (text.empty())
    return std::nullopt;
  text.remove_suffix(text.ends_with('\n') ? 1 : 0);
  return std::string(text.substr(text.size() - std::min(text.size(), limits::collected_bytes)));
}

} // namespace bootfarm
