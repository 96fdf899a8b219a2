#include "models/run/masking.hpp"

#include "models/text.hpp"

namespace bootfarm {
namespace {

// A shorter start of a secret is as likely to be any other text.
constexpr size_t telling_start = 4;
constexpr size_t longest_interruption = 1024;

std::string console_bytes(const Stream& stream) {
  std::string text;
  for (const StreamItem& item : stream)
    if (item.kind == StreamItem::Kind::bytes)
      text += item.data;
  return text;
}

/// The length of the line end, escape or kernel message that `text` starts with.
size_t interruption(std::string_view text) {
  text = text.substr(0, longest_interruption);
  if (text.starts_with('\r') || text.starts_with('\n') || text.starts_with(" \r"))
    return 1;
  if (text.starts_with("\x1b["))
    return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
  const size_t stamp_end = text.starts_with('[') ? text.find_first_not_of(" 0123456789.", 1) : 0;
  if (stamp_end >= 8 && (stamp_end == text.npos || text[stamp_end] == ']'))
    return std::min(text.find('\n'), text.size());
  return 0;
}

struct Showing {
  /// Where the secret's characters stand, as far as they do.
  std::vector<size_t> places;
  bool is_cut_off = false;
};

Showing showing_at(std::string_view text, size_t at, std::string_view secret) {
  Showing showing;
  while (at < text.size() && showing.places.size() < secret.size()) {
    if (text[at] == secret[showing.places.size()])
      showing.places.push_back(at++);
    else if (const size_t length = interruption(text.substr(at));
             length > 0 && at - showing.places.back() < longest_interruption)
      at += length;
    else
      return showing;
  }
  showing.is_cut_off = showing.places.size() < secret.size();
  return showing;
}

} // namespace

void mask_secrets(Stream& stream, const std::vector<Secret>& secrets, bool is_end) {
  if (secrets.empty())
    return;
  const std::string text = console_bytes(stream);
  std::vector<bool> hidden(text.size());
  std::map<size_t, const Secret*> starts;
  for (const Secret& secret : secrets) {
    for (size_t at = text.find(secret.text.front()); at != std::string::npos;
         at = text.find(secret.text.front(), at + 1)) {
      const auto [places, is_cut_off] = showing_at(text, at, secret.text);
      if (places.size() < (is_end && is_cut_off ? telling_start : secret.text.size()))
        continue;
      if (!hidden[at])
        starts[at] = &secret;
      for (const size_t place : places)
        hidden[place] = true;
    }
  }
  size_t at = 0;
  for (StreamItem& item : stream) {
    if (item.kind != StreamItem::Kind::bytes) {
      item.data = item.data.empty() ? "" : masked(std::move(item.data), secrets);
      continue;
    }
    std::string shown;
    for (const size_t end = at + item.data.size(); at < end; ++at) {
      if (!hidden[at])
        shown += text[at];
      else if (starts.contains(at))
        shown += starts[at]->mask();
    }
    item.data = std::move(shown);
  }
}

std::string masked(std::string text, const std::vector<Secret>& secrets) {
  Stream stream{{StreamItem::Kind::bytes, {}, std::move(text)}};
  mask_secrets(stream, secrets, true);
  return std::move(stream.front().data);
}

bool ends_inside_secret(const Stream& stream, const std::vector<Secret>& secrets) {
  const std::string text = secrets.empty() ? "" : console_bytes(stream);
  for (const Secret& secret : secrets)
    for (size_t at = text.size() - std::min(text.size(), secret.text.size() + longest_interruption);
         at < text.size(); ++at)
      if (text[at] == secret.text.front() && showing_at(text, at, secret.text).is_cut_off)
        return true;
  return false;
}

std::vector<Secret> unmask_secrets(Stream& stream, const std::vector<Stage>& stages) {
  std::vector<Secret> restored;
  for (StreamItem& item : stream) {
    if (item.data.find("[***") == std::string::npos)
      continue;
    for (size_t stage = 0; stage < stages.size(); ++stage) {
      for (size_t line = 0; const std::string& typed : typed_lines(stages[stage].send)) {
        const Secret secret{stage, line++, std::string(trim(typed))};
        const std::string mask = secret.mask();
        if (secret.text.empty() || item.data.find(mask) == std::string::npos)
          continue;
        restored.push_back(secret);
        for (size_t at = item.data.find(mask); at != std::string::npos;
             at = item.data.find(mask, at + secret.text.size()))
          item.data.replace(at, mask.size(), secret.text);
      }
    }
  }
  return restored;
}

} // namespace bootfarm
