#include "parsers/pattern.hpp"

#include <mutex>
#include <unordered_map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "models/errors.hpp"

namespace bootfarm {
namespace {

/// Newer RE2 takes Abseil's view, which a standard one does not convert to.
re2::StringPiece piece_of(std::string_view text) {
  return {text.data(), text.size()};
}

} // namespace

Pattern::Pattern(const std::string& source) {
  RE2::Options options;
  options.set_log_errors(false);
  expression_ = std::make_shared<const RE2>(source, options);
  if (!expression_->ok())
    throw InputError(expression_->error());
}

Pattern Pattern::any_of(const std::vector<std::string>& sources) {
  if (sources.empty())
    return Pattern(R"([^\x00-\x{10ffff}])");
  return Pattern(fmt::format("(?:{})", fmt::join(sources, ")|(?:")));
}

const Pattern& Pattern::built_in(const char* source) {
  static std::mutex mutex;
  static std::unordered_map<const char*, Pattern> compiled;
  const std::scoped_lock lock(mutex);
  return compiled.try_emplace(source, source).first->second;
}

std::string Pattern::quote(std::string_view text) {
  return RE2::QuoteMeta(piece_of(text));
}

const std::string& Pattern::source() const {
  return expression_->pattern();
}

size_t Pattern::group_count() const {
  return expression_->NumberOfCapturingGroups();
}

bool Pattern::matches(std::string_view text, Span window) const {
  return expression_->Match(piece_of(text), window.begin, window.end, RE2::UNANCHORED, nullptr, 0);
}

std::optional<Span> Pattern::find(std::string_view text, Span window) const {
  re2::StringPiece match;
  if (!expression_->Match(piece_of(text), window.begin, window.end, RE2::UNANCHORED, &match, 1))
    return std::nullopt;
  const auto begin = static_cast<size_t>(match.data() - text.data());
  return Span{begin, begin + match.size()};
}

std::vector<std::string_view> Pattern::groups(std::string_view text) const {
  if (!matches(text))
    return {};
  const int count = expression_->NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> pieces(static_cast<size_t>(count));
  expression_->Match(piece_of(text), 0, text.size(), RE2::UNANCHORED, pieces.data(), count);
  std::vector<std::string_view> result;
  result.reserve(pieces.size());
  for (const auto& piece : pieces)
    result.emplace_back(piece.data(), piece.size());
  return result;
}

std::string Pattern::replace(std::string text, std::string_view with) const {
  RE2::GlobalReplace(&text, *expression_, piece_of(with));
  return text;
}

} // namespace bootfarm
