#include <fmt/format.h>

#include <utility>
#include "reports/formats/formats.hpp"
#include "reports/formats/svg.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view page_start =
    R"(<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; --page: #fff; --text: #1b1f24; --faint: #57606a; --line: #d8dee4;
  --panel: #f4f6f8; --first: #1f6fc5; --second: #8a5bc7; --accept: #17753a;
  --inconclusive: #8f6200; --reject: #c4262e }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --text: #e4e9ef; --faint: #9ba7b4; --line: #2e3640; --panel: #181e26;
    --first: #5ca8f5; --second: #bb98f0; --accept: #4fc46f; --inconclusive: #e2b040;
    --reject: #ff7b74 } }
body { margin: 0 auto; padding: 1rem; max-width: 62rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1, h2, h3, p { margin: .5rem 0 }
h1 { padding: .7rem 1rem; border-left: .4rem solid var(--tone); background: var(--panel);
  font-size: 1.1rem; font-weight: 400 }
h1 strong { display: block; color: var(--tone); font-size: 1.7rem; line-height: 1.2 }
h2 { margin-top: 2.2rem; border-bottom: 2px solid var(--line) }
h3 { margin-top: 1.5rem; font-size: 1.15rem; break-after: avoid }
.accept { --tone: var(--accept) } .inconclusive { --tone: var(--inconclusive) }
.reject { --tone: var(--reject) }
.warning { padding-left: .7rem; border-left: .25rem solid var(--inconclusive) }
.table { overflow-x: auto; margin: .7rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; border-bottom: 1px solid var(--line); text-align: right;
  white-space: nowrap; vertical-align: top }
th { color: var(--faint); font-weight: 500; white-space: normal; overflow-wrap: normal }
.text { text-align: left; white-space: pre-wrap; min-width: 7rem; overflow-wrap: break-word }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr));
  gap: .5rem 2rem }
figure { margin: .5rem 0; break-inside: avoid } figcaption, summary { font-weight: 600 }
details { margin: .7rem 0; break-inside: avoid }
pre, code { font: 12.5px/1.4 ui-monospace, monospace }
pre { margin: .4rem 0; padding: .6rem; background: var(--panel); white-space: pre-wrap }
code { user-select: all }
details details { margin: .3rem 0 } details details summary, .runs, #state { color: var(--faint); font-weight: 400 }
details details pre { max-height: 30rem; overflow-y: auto }
svg { width: 100%; font-size: 11px }
.first { color: var(--first) } .second { color: var(--second) } .bad { color: var(--reject) }
.fourth { color: var(--accept) } .fifth { color: var(--inconclusive) } .sixth { color: #0f9ba8 }
.seventh { color: #d6569f } .eighth { color: var(--faint) }
rect, circle, .legend { fill: currentColor }
polyline { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round }
.note { fill: var(--faint) } .grid { stroke: var(--line) }
.value { fill: var(--text); stroke: var(--page); stroke-width: 2.5; paint-order: stroke;
  stroke-linejoin: round }
.rule { stroke: var(--text); stroke-dasharray: 4 3 }
@media print { body { font-size: 10pt; max-width: none } .table { overflow: visible }
  .plots { grid-template-columns: 1fr 1fr } }
</style>
)";

class PageWriter {
public:
  explicit PageWriter(pugi::xml_node body) : body_(body) {}

  /// `excerpt_bytes` is how much console text the section may show.
  void write(const Section& section, size_t excerpt_bytes) {
    if (section.blocks.empty())
      return;
    excerpt_bytes_ = excerpt_bytes;
    add_element(body_, "h3", {}, section.title);
    for (const Block& block : section.blocks)
      std::visit([this](const auto& what) { write(what); }, block);
    if (const size_t count = std::exchange(left_out_, 0); count > 0)
      write(Note{
          fmt::format("And {}, which --format json lists.", count_of(count, "more signature"))});
  }

  void write(const Grid& grid) {
    const auto table = add_element(add_element(body_, "div", {{"class", "table"}}), "table");
    const auto add_row = [&](const Cells& cells, const char* tag) {
      const auto row = add_element(table, "tr");
      for (size_t i = 0; i < cells.size(); ++i)
        add_element(row, tag, {{"class", grid.is_text(i) ? "text" : "figure"}}, cells[i]);
    };
    add_row(grid.header, "th");
    for (const Cells& cells : grid.rows)
      add_row(cells, "td");
  }

private:
  void write(const Note& note) {
    add_element(body_, "p", {{"class", note.is_warning ? "warning" : "plain"}},
                (note.is_warning ? "Warning: " : "") + note.text);
  }

  void write(const Excerpt& shown) {
    const size_t size =
        shown.title.size() + shown.command.size() + shown.excerpt.size() + shown.runs.size() + 100;
    if (excerpt_bytes_ == 0) {
      ++left_out_;
      return;
    }
    excerpt_bytes_ -= std::min(size, excerpt_bytes_);
    const auto details = add_element(body_, "details", {{"open", ""}});
    add_element(details, "summary", {}, shown.title);
    if (!shown.excerpt.empty())
      add_element(details, "pre", {}, shown.excerpt);
    add_element(details, "code", {}, shown.command);
    if (!shown.runs.empty())
      add_element(details, "p", {{"class", "runs"}}, shown.runs);
    if (shown.console.empty() || shown.console.size() > console_bytes_)
      return;
    console_bytes_ -= shown.console.size();
    const auto console = add_element(details, "details");
    add_element(console, "summary", {}, "The console that this command prints");
    add_element(console, "pre", {}, shown.console);
  }

  void write(const Plot& plot) {
    if (std::string_view(body_.last_child().attribute("class").value()) != "plots")
      add_element(body_, "div", {{"class", "plots"}});
    const auto figure = add_element(body_.last_child(), "figure");
    add_element(figure, "figcaption", {}, plot.title);
    draw(figure, plot);
  }

  pugi::xml_node body_;
  size_t excerpt_bytes_ = 0;
  size_t left_out_ = 0;
  size_t console_bytes_ = limits::page_console_bytes;
};

// For all of a page's failures. Escaping can make it five times as long.
constexpr size_t page_excerpt_bytes = 300 * limits::kib;

/// A page with a `state` is live.
std::string html_page(const Document& document, const std::string& state) {
  pugi::xml_document tree;
  const auto body = add_element(tree, "body");
  if (!state.empty())
    add_element(body, "p", {{"id", "state"}}, state);
  Cells titles;
  for (const Conclusion& conclusion : document.conclusions) {
    titles.push_back(conclusion.label + " " + conclusion.manifest.profile);
    const auto banner =
        add_element(body, "h1", {{"class", std::string(name_of(conclusion.decision))}});
    add_element(banner, "strong", {}, conclusion.label + " ");
    add_element(banner, "span", {}, conclusion.headline);
  }
  PageWriter writer(body);
  if (document.overview)
    writer.write(*document.overview);
  for (const Conclusion& conclusion : document.conclusions) {
    if (document.overview)
      add_element(body, "h2", {}, conclusion.manifest.profile);
    for (const Section& section : conclusion.sections)
      writer.write(section, page_excerpt_bytes / document.conclusions.size());
  }
  const auto title =
      add_element(tree, "title", {}, fmt::format("bootfarm: {}", fmt::join(titles, ", ")));
  constexpr unsigned as_html = pugi::format_raw | pugi::format_no_empty_element_tags;
  // The policy makes the browser refuse any other script and any other request.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:{}">
{}{}{}</head>
{}</html>
)",
                     state.empty() ? "" : "; script-src 'self'; connect-src 'self'", page_start,
                     state.empty() ? "" : R"(<script src="live.js" defer></script>)",
                     serialise(title, as_html), serialise(body, as_html));
}

} // namespace

std::string as_html(const Document& document) {
  return html_page(document, "");
}

std::string as_live_html(const Document& document, const std::string& state) {
  return html_page(document, state);
}

std::string_view live_script() {
  // A reload would lose the reader's place, and show an error once the farm has gone.
  return R"(let last = '';
async function refresh() {
  try {
    const answer = await fetch(location.href, { cache: 'no-cache' });
    if (!answer.ok) throw new Error(answer.statusText);
    const text = await answer.text();
    if (text !== last && getSelection().isCollapsed) {
      const page = new DOMParser().parseFromString(last = text, 'text/html');
      const old = [...document.querySelectorAll('details')];
      page.querySelectorAll('details').forEach((one, i) => { one.open = (old[i] ?? one).open; });
      const places = [...document.querySelectorAll('pre')].map(one => one.scrollTop);
      document.title = page.title;
      document.body.replaceChildren(...page.body.childNodes);
      document.querySelectorAll('pre').forEach((one, i) => { one.scrollTop = places[i] ?? 0; });
    }
  } catch {
    const state = document.getElementById('state');
    if (!state.classList.contains('warning')) state.append('. The farm no longer answers.');
    state.classList.add('warning');
    last = '';
  }
  setTimeout(refresh, 3000);
}
setTimeout(refresh, 3000);
)";
}

} // namespace bootfarm
