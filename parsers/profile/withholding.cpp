#include "parsers/profile/withholding.hpp"

#include <set>

#include <fmt/core.h>

#include "models/profile/profile.hpp"
#include "models/profile/secrets.hpp"
#include "parsers/profile/document.hpp"
#include "parsers/profile/table.hpp"

namespace bootfarm {
namespace {

std::vector<Value> stage_tables(const toml::table& document) {
  const toml::node* stages = document.get("stage");
  return stages == nullptr ? std::vector<Value>{} : Value(*stages, "stage").list();
}

const toml::node* send_of(const Value& stage) {
  return stage.node().is_table() ? stage.node().as_table()->get("send") : nullptr;
}

/// toml++ counts lines and characters from 1.
size_t offset_of(std::string_view text, toml::source_position position) {
  size_t at = text.size() - without_bom(text).size();
  for (size_t line = 1; line < position.line; ++line)
    at = text.find('\n', at) + 1;
  for (size_t column = 1; column < position.column && at < text.size(); ++column)
    while (++at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80)
      continue;
  return at;
}

void blank_out(std::string& text, const toml::source_region& region) {
  const size_t begin = offset_of(text, region.begin);
  text.replace(begin, offset_of(text, region.end) - begin, fmt::format("\"{}\"", withheld_send));
}

/// Blanks out the secret sends of a profile's files. One that a later file replaces or removes is
/// never typed, so nothing would tell whether it is a secret, and it goes too.
void withhold_files(ProfileSource& source, const std::set<size_t>& stages) {
  const toml::table document =
      read_document({.path = source.path, .text = source.text, .bases = source.bases});
  std::set<std::pair<std::string, toml::source_position>> open;
  for (size_t place = 0; const Value& table : stage_tables(document))
    if (const toml::node* send = send_of(table); !stages.contains(place++) && send != nullptr)
      open.emplace(*send->source().path, send->source().begin);
  const auto withhold = [&](const std::string& origin, std::string& text) {
    const toml::table own = parse_profile_file(origin, text);
    const auto tables = stage_tables(own);
    // From the end, so that the places of the others stay as they are.
    for (auto table = tables.rbegin(); table != tables.rend(); ++table)
      if (const toml::node* send = send_of(*table);
          send != nullptr && !open.contains({origin, send->source().begin}))
        blank_out(text, send->source());
  };
  for (BaseProfile& base : source.bases)
    withhold(origin_of(source, base), base.text);
  withhold(source.path, source.text);
}

/// A stage may be incomplete until a later override.
void add_likely_secrets(const ProfileSource& source, std::set<size_t>& stages) {
  const toml::table document = read_document(source);
  for (size_t place = 0; const Value& table : stage_tables(document)) {
    const toml::node_view keys(table.node());
    Stage stage{keys["name"].value_or(std::string())};
    stage.send = keys["send"].value_or(std::string());
    for (const char* key : {"marker", "markers"})
      for (const Value& marker :
           keys[key] ? Value(*keys[key].node(), key).list() : std::vector<Value>{})
        stage.markers.push_back(marker.node().value_or(std::string()));
    if (const toml::node* send = send_of(table); send != nullptr && send->is_number())
      stage.send = Value(*send, "send").text();
    if (std::ranges::count(likely_secret_lines(stage), true) > 0)
      stages.insert(place);
    ++place;
  }
}

/// Blanks out the sends that the last override gave.
void withhold_last_override(ProfileSource& source, const std::set<size_t>& stages) {
  const toml::table document = read_document(source);
  const auto tables = stage_tables(document);
  const std::string origin = "--set " + source.overrides.back();
  const size_t equals = source.overrides.back().find('=');
  const std::string key = source.overrides.back().substr(0, equals);
  // An override's value is parsed behind these four characters.
  std::string layer = "v = " + source.overrides.back().substr(equals + 1);
  std::vector<const toml::node*> sends;
  for (const size_t stage : stages)
    if (const toml::node* send = stage < tables.size() ? send_of(tables[stage]) : nullptr;
        send != nullptr && send->source().path && *send->source().path == origin)
      sends.push_back(send);
  // From the end, so that the places of the others stay as they are.
  std::ranges::sort(sends, [](const toml::node* a, const toml::node* b) {
    return b->source().begin < a->source().begin;
  });
  for (const toml::node* send : sends) {
    if (trim(key).ends_with("send") || trim(key).ends_with("send]"))
      layer = fmt::format("v = {}", withheld_send);
    else
      blank_out(layer, send->source());
  }
  source.overrides.back() = key + "=" + layer.substr(4);
}

} // namespace

ProfileSource withhold_secrets(ProfileSource source, const std::vector<size_t>& more) {
  std::set<size_t> stages(more.begin(), more.end());
  // Layer by layer, since a send that a later one overrides or takes away is a secret too.
  const auto overrides = std::exchange(source.overrides, {});
  add_likely_secrets(source, stages);
  for (const std::string& assignment : overrides) {
    source.overrides.push_back(assignment);
    add_likely_secrets(source, stages);
  }
  source.overrides.clear();
  withhold_files(source, stages);
  for (const std::string& assignment : overrides) {
    source.overrides.push_back(assignment);
    withhold_last_override(source, stages);
  }
  return source;
}

std::vector<size_t> withheld_stages(const ProfileSource& source) {
  std::vector<size_t> stages;
  const toml::table document = read_document(source);
  for (size_t place = 0; const Value& table : stage_tables(document)) {
    if (const toml::node* send = send_of(table);
        send != nullptr && send->value_or(std::string_view()) == withheld_send)
      stages.push_back(place);
    ++place;
  }
  return stages;
}

} // namespace bootfarm
