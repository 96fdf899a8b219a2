#include "parsers/temporal/syntax.hpp"

#include <fmt/core.h>
#include <tao/pegtl.hpp>

#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace grammar {
namespace {

using namespace tao::pegtl;
using Kind = Syntax::Kind;

/// The nodes that are being read, outermost first.
using Open = std::vector<Syntax>;

template <size_t size>
struct Literal {
  constexpr Literal(const char (&given)[size]) { std::copy_n(given, size, text); }
  char text[size]{};
};

template <Literal literal, size_t... at>
istring<literal.text[at]...> spell(std::index_sequence<at...>);

/// In any letter case.
template <Literal... literal>
using Text = sor<decltype(spell<literal>(std::make_index_sequence<sizeof literal.text - 1>()))...>;

/// Keeps what `Rules` match. PEGTL's own tree has no limit on nesting.
template <Kind kind, class... Rules>
struct Node : seq<Rules...> {
  template <apply_mode A, rewind_mode, template <class...> class Action,
            template <class...> class Control, class Input>
  static bool match(Input& in, Open& open) {
    open.push_back({kind, open.front().file, {in.current(), in.current()}});
    if (open.size() > limits::formula_depth + 10)
      open.back().fail(
          fmt::format("this is nested more than {} deep; split it into several properties",
                      limits::formula_depth));
    const bool matched =
        Control<seq<Rules...>>::template match<A, rewind_mode::required, Action, Control>(in, open);
    Syntax node = std::move(open.back());
    open.pop_back();
    node.text = {node.text.data(), in.current()};
    if (matched)
      open.back().children.push_back(std::move(node));
    return matched;
  }
};

template <Literal problem>
struct Refuse : failure {
  template <apply_mode, rewind_mode, template <class...> class, template <class...> class,
            class Input>
  static bool match(Input& in, Open& open) {
    const Syntax here{Kind::root, open.front().file, {in.current(), in.current()}};
    here.fail(problem.text);
    return false;
  }
};

template <class Rule, Literal problem>
using Need = sor<Rule, Refuse<problem>>;

struct Comment
    : sor<seq<sor<two<'/'>, one<'#'>>, star<not_one<'\r', '\n'>>>,
          seq<string<'/', '*'>, Need<until<string<'*', '/'>>, "this comment has no */">>> {};
/// With the no-break space and the byte order mark.
struct Gap : star<sor<space, utf8::one<0xa0, 0xfeff>, Comment>> {};

/// Blanks belong to what follows, so that a node ends with its text.
template <class... Rules>
struct Then : seq<Gap, Rules...> {};
template <class Rule, Literal problem>
using Must = Then<Need<Rule, problem>>;

struct NameRest : sor<identifier_other, seq<one<'.'>, at<identifier_other>>> {};
template <Literal... word>
using Word = sor<seq<Text<word>, not_at<NameRest>>...>;
template <char... letter>
using Letter = seq<one<letter...>, not_at<NameRest>>;

struct Name : Node<Kind::name, identifier_first, star<NameRest>> {};
struct NeededName : Must<Name, "a name is missing here"> {};
struct Unit : Word<"ns", "us", "µs", "μs", "ms", "sec", "s", "min"> {};
struct Decimal : seq<plus<digit>, opt<one<'.'>, plus<digit>>, opt<star<blank>, Unit>> {};
struct Number : Node<Kind::number, sor<seq<Text<"0x">, plus<xdigit>>, Decimal>,
                     Need<not_at<identifier_other>, "this is no unit; use ns, us, ms, s or min">> {
};
template <char quote>
using QuotedBy =
    seq<one<quote>, star<not_one<quote, '\n'>>, Need<one<quote>, "the closing quote is missing">>;
struct Quoted : Node<Kind::text, sor<QuotedBy<'"'>, QuotedBy<'\''>>> {};

struct Expression;
struct Close : Must<one<')'>, "expected an operator or ')'"> {};
struct Arguments
    : seq<one<'('>, sor<Then<one<')'>>, seq<list<Then<Expression>, Then<one<','>>>, Close>>> {};
struct Call : Node<Kind::call, Name, Then<Arguments>> {};
struct Interval
    : Node<Kind::interval, one<'['>, Then<Expression>,
           Must<one<','>, "expected ','; an interval is [first, last)">, Then<Expression>, Close> {
};
struct Operand : sor<seq<one<'('>, Then<Expression>, Close>, Interval, Number, Quoted, Call, Name> {
};

/// [5ms], [<=5ms] or [0, 5ms]. Without the closing bracket it is an interval.
struct Bound : seq<at<one<'['>, plus<not_one<']', ')', '(', '[', '\n'>>, one<']'>>, one<'['>,
                   opt<Then<sor<Text<"<=", "≤">, seq<one<'0'>, Then<one<',', ':'>>>>>>,
                   Must<sor<Number, Name>, "expected a time, as in F[5ms]">,
                   Must<one<']'>, "expected ']'; a bound is one time, as in F[5ms]">> {};
struct Prefix
    : Node<Kind::prefix,
           Node<Kind::name,
                sor<seq<plus<one<'G', 'F', 'X'>>, not_at<NameRest>>, Letter<'Y', 'O', 'H'>,
                    Word<"not">, Text<"!", "~", "¬", "[]", "<>", "□", "◇", "○", "-">>>,
           opt<Then<Bound>>> {};
struct Infix
    : Node<Kind::infix,
           Node<Kind::name,
                sor<Letter<'U', 'R', 'W', 'M', 'S'>, Word<"and", "or", "xor", "when", "within">,
                    Text<"<->", "<=>", "↔", "->", "=>", "→", "||", "|", "\\/", "∨", "&&", "&",
                         "/\\", "∧", "^", "∪", "<=", ">=", "==", "!=", "≤", "≥", "≠", "<", ">", "+",
                         "-", "*", "/">>>,
           opt<Then<Bound>>> {};
struct Signed
    : seq<star<Prefix, Gap>,
          Need<seq<not_at<Letter<'U', 'R', 'W', 'M', 'S'>>, Operand>,
               "expected a name or '(' here; G, F, X, U, R, W, M, Y, O, H and S are operators">> {};
struct Expression : Node<Kind::expression, Signed, star<Then<Infix>, Gap, Signed>> {};

struct Formula : seq<Then<Expression>, Must<eof, "expected an operator, such as &, |, -> or U">> {};

struct Equals : Must<one<'='>, "expected '='"> {};
struct End : sor<Then<one<';'>>, Refuse<"expected an operator or ';'">> {};
struct ObjectSort : Node<Kind::sort, Word<"task", "queue", "mutex", "interrupt", "mark">> {};
struct ValueSort : Node<Kind::sort, Word<"event", "condition", "value">> {};
struct Names
    : seq<Must<sor<ValueSort, ObjectSort>,
               "expected event, condition, value, task, queue, mutex, interrupt or mark">,
          list<NeededName, Then<one<','>>>, sor<Then<one<';'>>, Refuse<"expected ',' or ';'">>> {};
struct NeededObjectSort : Must<ObjectSort, "expected task, queue, mutex, interrupt or mark"> {};
struct Parameter : Node<Kind::parameter, NeededObjectSort, NeededName> {};
struct Parameters
    : seq<one<'('>, list<Parameter, Then<one<','>>>, Must<one<')'>, "expected ',' or ')'">> {};
struct ForEach : Node<Kind::for_each, Word<"for">, Must<Word<"each">, "expected 'each'">,
                      NeededObjectSort, NeededName, Must<one<':'>, "expected ':'">> {};

struct Constant : Node<Kind::constant, Word<"const">, NeededName, Equals, Then<Expression>, End> {};
struct Definition : Node<Kind::definition, ValueSort, NeededName, opt<Then<Parameters>>, Equals,
                         Then<Expression>, End> {};
struct Monitored : Node<Kind::monitored, Word<"monobj">, NeededObjectSort, NeededName,
                        opt<Then<one<'='>>, Then<Expression>>, End> {};
struct PropertyStatement
    : Node<Kind::property, opt<Node<Kind::ongoing, Word<"ongoing">>, Gap>, Word<"property">,
           NeededName, Equals, opt<Then<ForEach>>, Then<Expression>, End> {};
struct ActionCall : Node<Kind::action, Must<Call, "expected an action, such as suspend(b)">,
                         opt<Then<Word<"until">>, Then<Expression>>> {};
struct RuleStatement : Node<Kind::rule, opt<ForEach, Gap>, Word<"on">, Then<Expression>,
                            Must<Word<"do">, "expected an operator or 'do'">,
                            list<ActionCall, Then<one<','>>>, End> {};

struct Keyword : Word<"export", "import", "monobj", "const", "event", "condition", "value",
                      "property", "ongoing", "on", "for", "END"> {};
template <Kind kind, Literal opening, class Statement, Literal problem>
using Script =
    Node<kind, Word<opening>, opt<plus<blank>, not_at<Keyword>, identifier, opt<one<';'>>>,
         until<Then<Word<"END">>, Must<Statement, problem>>>;
struct PedlStatement
    : sor<Node<Kind::exports, Word<"export">, Names>, Monitored, Constant, Definition> {};
struct MedlStatement : sor<Node<Kind::imports, Word<"import">, Names>, Constant, Definition,
                           PropertyStatement, RuleStatement> {};
struct Pedl : Script<Kind::pedl, "Mobscr", PedlStatement,
                     "expected export, monobj, const, event, condition, value or END"> {};
struct Medl : Script<Kind::medl, "Eventspec", MedlStatement,
                     "expected import, const, event, condition, value, property, on or END"> {};
struct Part : Must<sor<Pedl, Medl>, "expected Mobscr or Eventspec"> {};
struct File : seq<Part, until<Then<eof>, Part>> {};

template <class Whole>
Syntax read(const SpecificationFile& file) {
  Open open{{Kind::root, &file, file.text}};
  memory_input<tracking_mode::lazy> in(file.text, file.path);
  parse<Whole>(in, open);
  return std::move(open.front());
}

} // namespace
} // namespace grammar

void Syntax::fail(std::string_view problem) const {
  const std::string_view whole = file->text;
  const auto offset = static_cast<size_t>(text.data() - whole.data());
  const std::string_view before = whole.substr(0, offset);
  std::string_view head = without_bom(before.substr(before.rfind('\n') + 1));
  const size_t column = width_of(valid_utf8(head)) + 1;
  head.remove_prefix(head.size() > 80 ? clip(head, head.size() - 80).size() : 0);
  const auto tail = clip(whole.substr(offset, whole.find_first_of("\r\n", offset) - offset), 60);
  const auto shown = [](std::string_view bytes) {
    std::string blanked(bytes);
    std::ranges::replace(blanked, '\t', ' ');
    return printable(blanked);
  };
  throw LocatedError(fmt::format("{}:{}:{}: {}\n  {}{}\n  {:{}}^", file->path,
                                 std::ranges::count(before, '\n') + 1, column, problem, shown(head),
                                 shown(tail), "", width_of(shown(head))));
}

Syntax parse_formula(const SpecificationFile& file) {
  return grammar::read<grammar::Formula>(file).children.front();
}

Syntax parse_specification(const SpecificationFile& file) {
  if (is_utf16(file.text))
    throw LocatedError(file.path + " is UTF-16; save it as UTF-8");
  return grammar::read<grammar::File>(file);
}

} // namespace bootfarm
