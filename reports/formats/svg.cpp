#include "reports/formats/svg.hpp"

#include <cmath>

#include <fmt/format.h>

namespace bootfarm {
namespace {

// As wide as a phone, so that the lettering keeps its size there.
constexpr double picture_width = 400;
constexpr double letter_width = 6.3;
constexpr double line_height = 15;
constexpr size_t longest_category = 20;

std::string pixels(double value) {
  return fmt::format("{:.1f}", value);
}

std::string ink_class(Plot::Ink ink) {
  return std::array{"first", "second", "bad", "fourth", "fifth", "sixth", "seventh", "eighth"}.at(
      static_cast<size_t>(ink));
}

/// Maps one axis onto the picture.
struct Scale {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double from = 0;
  double to = 0;
  std::vector<std::pair<double, std::string>> ticks;

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }

  void settle(const Plot::Axis& axis) {
    if (!axis.categories.empty()) {
      least = 0;
      most = 0;
      for (const auto& name : axis.categories)
        ticks.emplace_back(most++ + 0.5, clip(printable(name), longest_category));
      return;
    }
    const double margin = most > least ? (most - least) / 25 : std::max(std::abs(most) / 20, 0.001);
    least = axis.least.value_or(least - margin);
    most = axis.most.value_or(most + margin);
    const double rough = std::max((most - least) / 6, axis.counts ? 1.0 : 1e-9);
    double step = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {2.0, 2.5, 2.0})
      step *= step < rough ? factor : 1;
    const int decimals = std::max(0, static_cast<int>(-std::floor(std::log10(step) + 1e-9)));
    for (auto i = std::llround(std::ceil(least / step));
         static_cast<double>(i) * step <= most + step * 1e-6; ++i)
      ticks.emplace_back(static_cast<double>(i) * step,
                         fmt::format("{:.{}f}", static_cast<double>(i) * step, decimals));
  }

  double widest_tick() const {
    size_t letters = 0;
    for (const auto& tick : ticks)
      letters = std::max(letters, width_of(tick.second));
    return static_cast<double>(letters) * letter_width;
  }

  double operator()(double value) const {
    return from + (std::clamp(value, least, most) - least) / (most - least) * (to - from);
  }
};

class Picture {
public:
  Picture(pugi::xml_node parent, const Plot& plot) : plot_(&plot) {
    measure();
    const auto rows = static_cast<double>(plot.y.categories.size());
    const double top = 2 * line_height;
    const double bottom = top + (rows > 0 ? std::max(24 * rows, 60.0) : 170);
    x_.from = y_.widest_tick() + 10;
    x_.to = picture_width - 18;
    // Categories read downwards, and figures upwards.
    std::tie(y_.from, y_.to) = rows > 0 ? std::pair(top, bottom) : std::pair(bottom, top);
    top_ = top;
    bottom_ = bottom;
    slanted_ = x_.widest_tick() * static_cast<double>(x_.ticks.size()) > x_.to - x_.from;
    height_ = bottom + 2.5 * line_height + (slanted_ ? x_.widest_tick() * 0.6 : 0);
    svg_ = add_element(parent, "svg",
                       {{"viewBox", fmt::format("0 0 {} {}", picture_width, pixels(height_))},
                        {"role", "img"},
                        {"aria-label", plot.title}});
  }

  void draw() {
    draw_axes();
    double legend = x_.to;
    for (const Plot::Layer& layer : plot_->layers) {
      const auto group = add_element(svg_, "g", {{"class", ink_class(layer.ink)}});
      draw_layer(group, layer);
      if (layer.name.empty())
        continue;
      label(group, {legend, line_height}, "end", "● " + layer.name, "legend");
      legend -= static_cast<double>(width_of(layer.name) + 3) * letter_width;
    }
    for (double row = 1; const Plot::Rule& rule : plot_->rules)
      draw_rule(rule, row++);
  }

private:
  void measure() {
    const auto include = [&](Plot::Point point) {
      x_.include(point.x);
      y_.include(point.y);
    };
    for (const Plot::Layer& layer : plot_->layers) {
      std::ranges::for_each(layer.line, include);
      std::ranges::for_each(layer.dots, include);
      for (const Plot::Box& box : layer.boxes) {
        include(box.from);
        include(box.to);
      }
    }
    if (x_.least > x_.most)
      include({});
    for (const Plot::Rule& rule : plot_->rules)
      (rule.is_vertical ? x_ : y_).include(rule.at);
    x_.settle(plot_->x);
    y_.settle(plot_->y);
  }

  static pugi::xml_node label(pugi::xml_node parent, Plot::Point at, const char* anchor,
                              std::string_view text, const char* style = "note") {
    return add_element(
        parent, "text",
        {{"x", pixels(at.x)}, {"y", pixels(at.y)}, {"text-anchor", anchor}, {"class", style}},
        text);
  }

  void line(Plot::Point from, Plot::Point to, const char* style) {
    add_element(svg_, "line",
                {{"x1", pixels(from.x)},
                 {"y1", pixels(from.y)},
                 {"x2", pixels(to.x)},
                 {"y2", pixels(to.y)},
                 {"class", style}});
  }

  void draw_axes() {
    for (const auto& [value, text] : y_.ticks) {
      if (plot_->y.categories.empty())
        line({x_.from, y_(value)}, {x_.to, y_(value)}, "grid");
      label(svg_, {x_.from - 5, y_(value) + 4}, "end", text);
    }
    for (const auto& [value, text] : x_.ticks) {
      const Plot::Point at{x_(value), bottom_ + line_height};
      line({at.x, top_}, {at.x, bottom_ + 3}, "grid");
      auto tick = label(svg_, at, slanted_ ? "end" : "middle", text);
      if (slanted_)
        tick.append_attribute("transform") =
            fmt::format("rotate(-35 {} {})", pixels(at.x), pixels(at.y)).c_str();
    }
    label(svg_, {(x_.from + x_.to) / 2, height_ - 5}, "middle", plot_->x.label);
    label(svg_, {2, line_height}, "start", plot_->y.label);
  }

  void draw_layer(pugi::xml_node group, const Plot::Layer& layer) const {
    for (const auto& [from, to, weight, text] : layer.boxes) {
      const auto [top, bottom] = std::minmax({y_(from.y), y_(to.y)});
      const double width = std::max(x_(to.x) - x_(from.x), 1.0);
      add_element(group, "rect",
                  {{"x", pixels(x_(from.x))},
                   {"y", pixels(top)},
                   {"width", pixels(width)},
                   {"height", pixels(std::max(bottom - top, 1.0))},
                   {"opacity", fmt::format("{:.2f}", weight)}});
      if (text.empty())
        continue;
      // Inside the box if it fits, and else on the side that has more room.
      const double middle = x_(from.x) + width / 2;
      const double baseline = (top + bottom) / 2 + 4;
      if (static_cast<double>(width_of(text)) * letter_width < width)
        label(group, {middle, baseline}, "middle", text, "value");
      else if (middle < (x_.from + x_.to) / 2)
        label(group, {middle + width / 2 + 4, baseline}, "start", text, "value");
      else
        label(group, {middle - width / 2 - 4, baseline}, "end", text, "value");
    }
    std::string points;
    for (const auto& [x, y] : layer.line)
      points += pixels(x_(x)) + "," + pixels(y_(y)) + " ";
    if (!points.empty())
      add_element(group, "polyline", {{"points", points}});
    for (const auto& [x, y] : layer.dots)
      add_element(group, "circle", {{"cx", pixels(x_(x))}, {"cy", pixels(y_(y))}, {"r", "2.5"}});
  }

  void draw_rule(const Plot::Rule& rule, double row) {
    if (!rule.is_vertical) {
      line({x_.from, y_(rule.at)}, {x_.to, y_(rule.at)}, "rule");
      label(svg_, {x_.from + 4, y_(rule.at) - 4}, "start", rule.label, "value");
      return;
    }
    const double x = x_(rule.at);
    const bool to_the_right =
        x < x_.to - static_cast<double>(width_of(rule.label) + 1) * letter_width;
    line({x, top_}, {x, bottom_}, "rule");
    label(svg_, {x + (to_the_right ? 4 : -4), top_ + row * line_height},
          to_the_right ? "start" : "end", rule.label, "value");
  }

  const Plot* plot_;
  pugi::xml_node svg_;
  Scale x_;
  Scale y_;
  double top_ = 0;
  double bottom_ = 0;
  double height_ = 0;
  bool slanted_ = false;
};

} // namespace

void draw(pugi::xml_node parent, const Plot& plot) {
  Picture(parent, plot).draw();
}

} // namespace bootfarm
