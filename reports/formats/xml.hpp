#pragma once

#include <initializer_list>
#include <sstream>

#include <pugixml.hpp>

#include "models/text.hpp"

namespace bootfarm {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

/// The one way in which text gets into HTML, SVG and JUnit.
inline pugi::xml_node add_element(pugi::xml_node parent, const char* name,
                                  Attributes attributes = {}, std::string_view text = {}) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes)
    element.append_attribute(key) = printable(value).c_str();
  if (!text.empty())
    element.text() = printable(text).c_str();
  return element;
}

inline std::string serialise(pugi::xml_node node, unsigned flags) {
  std::ostringstream text;
  node.print(text, "  ", flags);
  return text.str();
}

} // namespace bootfarm
