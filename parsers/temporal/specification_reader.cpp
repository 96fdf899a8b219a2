#include "parsers/temporal/specification_reader.hpp"

#include <deque>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/suggestion.hpp"
#include "parsers/temporal/expression_reader.hpp"

namespace bootfarm {
namespace {

using Piece = Syntax::Kind;

Sort sort_in(const Syntax& statement) {
  return from_name<Sort>(lower_case(statement.find(Piece::sort)->text)).value();
}

const Syntax& name_in(const Syntax& statement) {
  return *statement.find(Piece::name);
}

const Syntax& expression_in(const Syntax& statement) {
  return *statement.find(Piece::expression);
}

void compile_at(const Syntax& where, Specification& specification, Property& property,
                bool with_edges) try {
  specification.compile(property, with_edges);
} catch (const InputError& error) {
  where.fail(error.what());
}

class ScriptReader {
public:
  explicit ScriptReader(const SpecificationOptions& options) : options_(&options) {}

  void read(const Syntax& script) {
    scope_ = &scopes_.emplace_back(NameScope{
        script.kind == Piece::pedl ? NameScope::Language::pedl : NameScope::Language::medl});
    for (const Syntax& statement : script.children) {
      try {
        read_statement(statement);
      } catch (const LocatedError&) {
        throw;
      } catch (const InputError& error) {
        statement.fail(error.what());
      }
    }
    // The paper's scripts begin with their exports.
    for (const Syntax& statement : script.children)
      if (statement.kind == Piece::exports)
        for (size_t i = 1; i < statement.children.size(); ++i)
          export_name(statement.children[i], sort_in(statement));
    has_pedl_ = has_pedl_ || script.kind == Piece::pedl;
  }

  Specification finish() {
    for (const auto& [name, value] : options_->settings)
      if (!settable_.contains(name))
        throw InputError(fmt::format(
            "no specification has a constant or a monitored object '{}'{}", name,
            settable_.empty() ? "" : "; " + suggest(name, {settable_.begin(), settable_.end()})));
    for (size_t i = 0; i < formulas_.size(); ++i)
      compile_at(*formulas_[i], out_, out_.properties[i], options_->with_edges);
    return std::move(out_);
  }

private:
  struct Export {
    std::shared_ptr<Meaning> meaning;
    const SpecificationFile* file = nullptr;
  };

  void read_statement(const Syntax& statement) {
    if (statement.kind == Piece::imports)
      for (size_t i = 1; i < statement.children.size(); ++i)
        import_name(statement.children[i], sort_in(statement));
    else if (statement.kind == Piece::monitored)
      read_monitored(statement);
    else if (statement.kind == Piece::constant)
      define(name_in(statement), {read_constant(statement)});
    else if (statement.kind == Piece::definition)
      read_definition(statement);
    else if (statement.kind == Piece::property)
      read_property(statement);
    else if (statement.kind == Piece::rule)
      read_rule(statement);
  }

  ExpressionReader reader(Bindings bindings = {}) { return {out_, *scope_, std::move(bindings)}; }

  void define(const Syntax& name, std::shared_ptr<Meaning> meaning) {
    if (ExpressionReader::is_built_in(name.text) && !meaning->parameters.empty())
      name.fail("this is the name of a built-in function; choose another");
    if (name.text.size() == 1 &&
        std::string_view("GFXURWMYOHS").find(name.text) != std::string_view::npos)
      name.fail("this letter is an operator; choose another name");
    if (!scope_->names.emplace(name.text, std::move(meaning)).second)
      name.fail("this name is taken already; choose another");
  }

  void define(const Syntax& name, Meaning meaning) {
    define(name, std::make_shared<Meaning>(std::move(meaning)));
  }

  /// The statement's own value, unless a setting replaces it.
  FlagValue read_constant(const Syntax& statement) {
    const std::string name(name_in(statement).text);
    const Syntax* written = statement.find(Piece::expression);
    FlagValue value =
        written != nullptr ? reader().read(*written, Sort::value) : reader().text(name);
    if (out_.terms[value.id].op != Op::constant)
      statement.fail("a constant is a number, a time or a text; use `value` for what changes");
    settable_.insert(name);
    const auto setting = options_->settings.find(name);
    if (setting == options_->settings.end())
      return value;
    if (setting->second.empty())
      statement.fail(fmt::format("'{}' is set to nothing; give it a value", name));
    if (value.text)
      return reader().text(setting->second);
    const SpecificationFile typed{"the setting " + name, setting->second};
    const Syntax syntax = parse_formula(typed);
    FlagValue given = reader().read(syntax, Sort::value);
    if (given.is_time != value.is_time || given.text || out_.terms[given.id].op != Op::constant)
      syntax.fail(value.is_time ? "this needs a time with its unit, such as 5ms"
                                : "this needs a plain number");
    return given;
  }

  void read_monitored(const Syntax& statement) {
    const Sort sort = sort_in(statement);
    const FlagValue given = read_constant(statement);
    const double number = out_.terms[given.id].number;
    if (sort == Sort::interrupt
            ? given.text || std::abs(number) > INT32_MAX || number != std::floor(number)
            : !given.text)
      statement.fail(sort == Sort::interrupt
                         ? "an interrupt needs its number, as in: monobj interrupt timer = 8;"
                         : "this needs its name in the guest, in quotes");
    TermId id = given.id;
    if (sort == Sort::mark) {
      id = out_.terms.leaf(Op::constant, id_of_name(given.text.value()));
      out_.marks[id_of_name(given.text.value())] = given.text.value();
    } else if (sort != Sort::interrupt) {
      id = out_.terms.leaf(Op::object, static_cast<double>(out_.objects.size()));
      out_.objects.push_back({sort, given.text.value()});
    }
    define(name_in(statement), {{id, sort}});
  }

  FlagValue variable(Sort sort) {
    return {out_.terms.leaf(Op::bound, static_cast<double>(sort)), sort};
  }

  void read_definition(const Syntax& statement) {
    Meaning meaning{.body = &expression_in(statement), .home = scope_};
    Bindings bindings;
    for (const Syntax& child : statement.children) {
      if (child.kind != Piece::parameter)
        continue;
      meaning.parameters.emplace_back(name_in(child).text, sort_in(child));
      if (!bindings.emplace(name_in(child).text, variable(sort_in(child))).second)
        name_in(child).fail("two parameters have this name");
    }
    meaning.value = reader(std::move(bindings)).read(*meaning.body, sort_in(statement));
    if (scope_->language == NameScope::Language::pedl && out_.terms.looks_ahead(meaning.value.id))
      meaning.body->fail("this looks into the future, so it belongs between Eventspec and END");
    out_.terms.set_label(meaning.value.id, name_in(statement).text);
    define(name_in(statement), std::move(meaning));
  }

  static void check_sort(const Syntax& name, const Meaning& meaning, Sort sort) {
    if (meaning.value.sort != sort)
      name.fail(fmt::format("'{}' is {}, not {}", name.text, with_article(meaning.value.sort),
                            with_article(sort)));
  }

  void export_name(const Syntax& name, Sort sort) {
    const auto known = scope_->names.find(name.text);
    if (known == scope_->names.end())
      name.fail(fmt::format("'{}' is exported and never defined", name.text));
    check_sort(name, *known->second, sort);
    exports_[std::string(name.text)].push_back({known->second, name.file});
    out_.exports.push_back(known->second->value.id);
  }

  void import_name(const Syntax& name, Sort sort) {
    if (!has_pedl_ && sort <= Sort::condition) {
      FlagValue proposition = reader().proposition(name, std::string(name.text));
      proposition.sort = sort;
      return define(name, {proposition});
    }
    const auto found = exports_.find(name.text);
    if (found == exports_.end()) {
      std::vector<std::string_view> known;
      known.reserve(exports_.size());
      for (const auto& entry : exports_)
        known.emplace_back(entry.first);
      name.fail(
          fmt::format("no PEDL script exports '{}'; {}", name.text,
                      known.empty() ? "give one, from Mobscr to END" : suggest(name.text, known)));
    }
    const auto stem = [](const SpecificationFile* file) {
      return std::filesystem::path(file->path).replace_extension();
    };
    const auto& candidates = found->second;
    const auto own = std::ranges::find_if(
        candidates, [&](const Export& one) { return stem(one.file) == stem(name.file); });
    if (own == candidates.end() && candidates.size() > 1)
      name.fail(fmt::format("both {} and {} export this; rename one", candidates[0].file->path,
                            candidates[1].file->path));
    const Export& chosen = own != candidates.end() ? *own : candidates.front();
    check_sort(name, *chosen.meaning, sort);
    define(name, chosen.meaning);
  }

  Bindings read_for_each(const Syntax& statement, Sort& sort) {
    const Syntax* each = statement.find(Piece::for_each);
    if (each == nullptr)
      return {};
    sort = sort_in(*each);
    if (sort > Sort::mutex)
      each->find(Piece::sort)->fail("`for each` takes task, queue or mutex");
    return {{std::string(name_in(*each).text), variable(sort)}};
  }

  void read_property(const Syntax& statement) {
    const Syntax& name = name_in(statement);
    if (std::ranges::count(out_.properties, name.text, &Property::name) > 0)
      name.fail("another property has this name; rename one");
    if (out_.properties.size() == limits::properties || name.text.size() > limits::name_bytes)
      name.fail(fmt::format("there may be {} properties, with names of up to {} characters",
                            limits::properties, limits::name_bytes));
    const Syntax& formula = expression_in(statement);
    Property property{.name = std::string(name.text),
                      .text = std::string(formula.text),
                      .is_ongoing = statement.find(Piece::ongoing) != nullptr};
    property.formula =
        reader(read_for_each(statement, property.for_each)).read(formula, Sort::condition).id;
    out_.properties.push_back(std::move(property));
    formulas_.push_back(&formula);
  }

  static Action read_action(const Syntax& syntax, ExpressionReader& expressions) {
    const Syntax& call = *syntax.find(Piece::call);
    const auto command = from_name<Command>(call.children.front().text);
    if (!command)
      call.fail(
          "there is no such action; " +
          suggest(call.children.front().text, {names<Command>.begin(), names<Command>.end()}));
    const Sort sort = operand_of(*command);
    const bool has_value = command == Command::set_priority;
    if (call.children.size() != (sort == Sort::none ? 1U : has_value ? 3U : 2U))
      call.fail(sort == Sort::none ? "this takes no argument"
                                   : fmt::format("this takes {}{}", with_article(sort),
                                                 has_value ? " and a priority" : ""));
    Action action{*command};
    if (sort != Sort::none)
      action.operand = expressions.read(call.children[1], sort).id;
    if (has_value)
      action.value = expressions.read(call.children[2], Sort::value).id;
    if (const Syntax* until = syntax.find(Piece::expression)) {
      if (!undoing(*command))
        until->fail(
            "only suspend, suspend_scheduler and mask take 'until'; write a second rule for that "
            "event");
      action.until = expressions.read(*until, Sort::event).id;
    }
    return action;
  }

  void read_rule(const Syntax& statement) {
    if (out_.rules.size() == limits::properties)
      statement.fail(fmt::format("there may be {} feedback rules", limits::properties));
    FeedbackRule rule;
    ExpressionReader expressions = reader(read_for_each(statement, rule.for_each));
    expressions.allow_violations();
    rule.event = expressions.read(expression_in(statement), Sort::event).id;
    for (const Syntax& child : statement.children)
      if (child.kind == Piece::action)
        rule.actions.push_back(read_action(child, expressions));
    out_.compile(rule);
    out_.rules.push_back(std::move(rule));
  }

  const SpecificationOptions* options_;
  Specification out_;
  std::deque<NameScope> scopes_;
  NameScope* scope_ = nullptr;
  std::map<std::string, std::vector<Export>, std::less<>> exports_;
  std::set<std::string> settable_;
  std::vector<const Syntax*> formulas_;
  bool has_pedl_ = false;
};

} // namespace

Specification read_specification(const std::vector<SpecificationFile>& files,
                                 const SpecificationOptions& options) {
  std::vector<Syntax> parsed;
  parsed.reserve(files.size());
  for (const SpecificationFile& file : files)
    parsed.push_back(parse_specification(file));
  ScriptReader reader(options);
  for (const Piece language : {Piece::pedl, Piece::medl})
    for (const Syntax& file : parsed)
      for (const Syntax& script : file.children)
        if (script.kind == language)
          reader.read(script);
  return reader.finish();
}

Specification read_formula(const std::string& formula, bool with_edges) {
  const SpecificationFile file{"--ltl", formula};
  const Syntax syntax = parse_formula(file);
  Specification specification;
  const NameScope scope;
  Property property{
      .name = "formula",
      .text = std::string(syntax.text),
      .formula = ExpressionReader(specification, scope).read(syntax, Sort::condition).id,
      .is_ongoing = true};
  compile_at(syntax, specification, property, with_edges);
  specification.properties.push_back(std::move(property));
  return specification;
}

} // namespace bootfarm
