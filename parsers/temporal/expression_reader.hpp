#pragma once

#include <memory>

#include "models/temporal/specification.hpp"
#include "parsers/temporal/syntax.hpp"

namespace bootfarm {

struct FlagValue {
  TermId id = 0;
  Sort sort = Sort::condition;
  /// What stands between quotes.
  std::optional<std::string> text;
  /// It has a unit.
  bool is_time = false;
};

struct NameScope;

/// What a name stands for. One with parameters is written out anew at each use.
struct Meaning {
  FlagValue value;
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

using Bindings = std::map<std::string, FlagValue, std::less<>>;

/// Turns expressions into a specification's terms, and checks their sorts.
class ExpressionReader {
public:
  ExpressionReader(Specification& specification, const NameScope& scope, Bindings bindings = {},
                   size_t depth = 0)
      : out_(&specification), scope_(&scope), bindings_(std::move(bindings)), depth_(depth) {}

  FlagValue read(const Syntax& syntax);
  /// Refuses another sort. An event also serves as a condition, which holds at that moment.
  FlagValue read(const Syntax& syntax, Sort wanted);
  /// From now on, `violation(PROPERTY)` may be used.
  void allow_violations() { takes_violations_ = true; }

  FlagValue text(std::string value);
  FlagValue proposition(const Syntax& where, const std::string& name);
  static bool is_built_in(std::string_view name);

private:
  struct Row {
    const Syntax* at;
    const Syntax* end;
  };

  FlagValue climb(Row& row, int least);
  FlagValue operand(const Syntax& syntax);
  FlagValue named(const Syntax& syntax);
  FlagValue number(const Syntax& syntax);
  FlagValue apply_prefix(const Syntax& prefix, const FlagValue& operand);
  FlagValue apply_infix(const Syntax& infix, std::string_view symbol, const FlagValue& left,
                        const FlagValue& right);
  FlagValue compare(const Syntax& infix, std::string_view symbol, const FlagValue& left,
                    const FlagValue& right);
  FlagValue within(const Syntax& infix, const FlagValue& left, const FlagValue& right);
  double bound_of(const Syntax& op, bool is_allowed);
  double time_in(const Syntax& where, const FlagValue& time) const;
  TermId truth_of(const Syntax& where, const FlagValue& typed) const;
  TermId present(const Syntax& where, Sort wanted);

  // In functions.cpp.
  FlagValue call(const Syntax& syntax);
  FlagValue call_defined(const Syntax& syntax, Meaning& meaning);
  std::optional<FlagValue> call_atomic(const Syntax& syntax, std::string_view name);
  FlagValue call_with_text(const Syntax& syntax, std::string_view name);
  FlagValue value_at(const Syntax& syntax);
  FlagValue violation(const Syntax& syntax);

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
