#pragma once

#include <memory>

#include "models/temporal/specification.hpp"
#include "parsers/temporal/syntax.hpp"

namespace bootfarm {

struct Typed {
  TermId id = 0;
  Sort sort = Sort::condition;
  /// Of a quoted text.
  std::optional<std::string> text;
  /// It has a unit.
  bool is_time = false;
};

struct NameScope;

/// What a name stands for. One with parameters is written out anew at each use.
struct Meaning {
  Typed value;
  std::vector<std::pair<std::string, Sort>> parameters;
  const Syntax* body = nullptr;
  const NameScope* home = nullptr;
  std::map<std::vector<TermId>, TermId> uses;
};

/// The names of one script.
struct NameScope {
  enum class Language : uint8_t { ltl, pedl, medl };

  Language language{};
  std::map<std::string, std::shared_ptr<Meaning>, std::less<>> names;
};

using Bindings = std::map<std::string, Typed, std::less<>>;

/// Turns expressions into a specification's terms, and checks their sorts.
class ExpressionReader {
public:
  ExpressionReader(Specification& specification, const NameScope& scope, Bindings bindings = {},
                   size_t depth = 0)
      : out_(&specification), scope_(&scope), bindings_(std::move(bindings)), depth_(depth) {}

  Typed read(const Syntax& syntax);
  /// Refuses another sort. An event also serves as a condition, which holds at that moment.
  Typed read(const Syntax& syntax, Sort wanted);
  /// From now on, `violation(PROPERTY)` may be used.
  void allow_violations() { takes_violations_ = true; }

  Typed text(std::string value);
  Typed proposition(const Syntax& where, const std::string& name);
  static bool is_built_in(std::string_view name);

private:
  struct Row {
    const Syntax* at;
    const Syntax* end;
  };

  Typed climb(Row& row, int least);
  Typed operand(const Syntax& syntax);
  Typed named(const Syntax& syntax);
  Typed number(const Syntax& syntax);
  Typed apply_prefix(const Syntax& prefix, const Typed& operand);
  Typed apply_infix(const Syntax& infix, std::string_view symbol, const Typed& left,
                    const Typed& right);
  Typed compare(const Syntax& infix, std::string_view symbol, const Typed& left,
                const Typed& right);
  Typed within(const Syntax& infix, const Typed& left, const Typed& right);
  double bound_of(const Syntax& op, bool is_allowed);
  double time_in(const Syntax& where, const Typed& time) const;
  TermId truth_of(const Syntax& where, const Typed& typed) const;
  TermId present(const Syntax& where, Sort wanted);

  // In functions.cpp.
  Typed call(const Syntax& syntax);
  Typed call_defined(const Syntax& syntax, Meaning& meaning);
  std::optional<Typed> call_atomic(const Syntax& syntax, std::string_view name);
  Typed call_with_text(const Syntax& syntax, std::string_view name);
  Typed value_at(const Syntax& syntax);
  Typed violation(const Syntax& syntax);

  Terms& terms() const { return out_->terms; }

  Specification* out_;
  const NameScope* scope_;
  Bindings bindings_;
  size_t depth_;
  bool takes_violations_ = false;
};

/// "an event", "a task".
std::string with_article(Sort sort);

} // namespace bootfarm
