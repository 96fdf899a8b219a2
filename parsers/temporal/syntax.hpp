#pragma once

#include <string>
#include <vector>

#include "models/campaign/manifest.hpp"

namespace bootfarm {

/// A piece of a formula or a specification, as it was written.
struct Syntax {
  enum class Kind : uint8_t {
    root,
    pedl,
    medl,
    // Statements.
    exports,
    imports,
    monitored,
    constant,
    definition,
    property,
    rule,
    // Their parts.
    sort,
    parameter,
    ongoing,
    for_each,
    action,
    /// Operands and operators in a row, with no precedence yet.
    expression,
    /// An operator. Its first child is its symbol, and a second is its bound.
    prefix,
    infix,
    name,
    number,
    text,
    call,
    interval,
  };

  Kind kind{};
  const SpecificationFile* file = nullptr;
  /// A view of the file.
  std::string_view text;
  std::vector<Syntax> children;

  const Syntax* find(Kind wanted) const {
    const auto found = std::ranges::find(children, wanted, &Syntax::kind);
    return found == children.end() ? nullptr : &*found;
  }

  /// Throws LocatedError with the line, the column and a caret.
  [[noreturn]] void fail(std::string_view problem) const;
};

/// The result points into `file`.
Syntax parse_formula(const SpecificationFile& file);
Syntax parse_specification(const SpecificationFile& file);

} // namespace bootfarm
