// Monitors against the definitions of LTL, worked out by brute force.

#include <random>

#include <fmt/core.h>

#include "models/temporal/checker.hpp"
#include "parsers/temporal/specification_reader.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace ltl {
namespace {

/// Bit 0 is p, and bit 1 is q.
using Word = std::vector<unsigned>;

struct Formula {
  char op = 'p';
  std::vector<Formula> parts;

  std::string text() const {
    if (parts.empty())
      return {op};
    if (parts.size() == 1)
      return fmt::format("{} ({})", op, parts[0].text());
    return fmt::format("({}) {} ({})", parts[0].text(), op == '>' ? "->" : std::string{op},
                       parts[1].text());
  }

  /// At each place of a word whose last place is followed by place `loop`, or by nothing.
  std::vector<bool> along(const Word& word, std::optional<size_t> loop) const {
    const size_t size = word.size();
    const auto a = parts.empty() ? std::vector<bool>(size) : parts.front().along(word, loop);
    const auto b = parts.size() < 2 ? a : parts.back().along(word, loop);
    const bool is_weak = op == 'G' || op == 'W' || op == 'R';
    std::vector<bool> value(size, is_weak);
    for (int round = 0; round < 2; ++round) {
      for (size_t step = 0; step < size; ++step) {
        const size_t i = std::strchr("YOHS", op) != nullptr ? step : size - 1 - step;
        const auto next = i + 1 < size ? i + 1 : loop;
        const bool later = next ? value[*next] : is_weak;
        const bool earlier = i > 0 ? value[i - 1] : op == 'H';
        const std::array values{(word[i] & 1U) != 0,
                                (word[i] & 2U) != 0,
                                !a[i],
                                a[i] && b[i],
                                a[i] || b[i],
                                !a[i] || b[i],
                                next && a[*next],
                                a[i] || later,
                                a[i] && later,
                                b[i] || (a[i] && later),
                                b[i] || (a[i] && later),
                                b[i] && (a[i] || later),
                                i > 0 && a[i - 1],
                                a[i] || earlier,
                                a[i] && earlier,
                                b[i] || (a[i] && earlier)};
        value[i] = values.at(std::string_view("pq!&|>XFGUWRYOHS").find(op));
      }
    }
    return value;
  }
};

Formula draw(std::mt19937& random, int depth) {
  const std::string_view ops = depth == 0 ? "pq" : "!XFGYOH&|>UWRS";
  Formula formula{ops[random() % ops.size()]};
  for (size_t part = 0; depth > 0 && part < (ops.find(formula.op) < 7 ? 1U : 2U); ++part)
    formula.parts.push_back(draw(random, static_cast<int>(random() % depth)));
  return formula;
}

/// Over every continuation of up to two steps and a loop of up to two. The loop is written out
/// until the past has settled.
Truth by_definition(const Formula& formula, const Word& prefix) {
  std::array<bool, 2> seen{};
  for (unsigned letters = 0; letters < 256 && !(seen[0] && seen[1]); ++letters) {
    Word word = prefix;
    word.insert(word.end(), {letters & 3U, letters >> 2U & 3U});
    for (int turn = 0; turn < 4; ++turn)
      word.insert(word.end(), {letters >> 4U & 3U, letters >> 6U});
    seen.at(formula.along(word, word.size() - 2).front() ? 1 : 0) = true;
  }
  return seen[0] && seen[1] ? Truth::open : seen[1] ? Truth::yes : Truth::no;
}

Record step(const Specification& specification, unsigned letter, Duration time = {}) {
  Record record{.kind = Record::Kind::propositions, .time = time};
  for (size_t i = 0; i < specification.propositions.size(); ++i)
    record.propositions[i] = (letter >> (specification.propositions[i].front() - 'p') & 1U) != 0;
  return record;
}

size_t states(const std::string& formula) {
  return read_formula(formula).properties.front().endless.states.size();
}

bool means_the_same(const std::string& left, const std::string& right) {
  const auto both = read_formula(fmt::format("({}) <-> ({})", left, right));
  return both.properties.front().endless.states.front().verdict == Truth::yes;
}

TEST_CASE("both verdicts follow the definitions, with past operators too") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const Formula formula = draw(random, 3);
    const Specification specification = read_formula(formula.text());
    Checker checker(specification);
    for (Word word; word.size() < 3;) {
      checker.add(step(specification, word.emplace_back(random() % 4)));
      const Truth expected = by_definition(formula, word);
      INFO(formula.text(), " at step ", word.size());
      REQUIRE(name_of(checker.monitor(0).verdict()) == name_of(expected));
      if (expected == Truth::open)
        REQUIRE(checker.monitor(0).holds_at_end() == formula.along(word, {}).front());
    }
  }
}

TEST_CASE("a deadline is missed at the first step after it, and no sooner") {
  const Specification specification = read_formula("G(p -> q within 5ms)");
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    Checker checker(specification);
    std::vector<std::pair<unsigned, Duration>> trace;
    bool is_late = false;
    for (Duration now{}; trace.size() < 10; now += random() % 4 * 1ms) {
      for (auto start = trace.begin(); start != trace.end(); ++start)
        is_late = is_late ||
                  ((start->first & 1U) != 0 && now > start->second + 5ms &&
                   std::all_of(start, trace.end(), [](auto one) { return (one.first & 2U) == 0; }));
      trace.emplace_back(std::array{0U, 0U, 0U, 1U, 1U, 2U, 3U}.at(random() % 7), now);
      checker.add(step(specification, trace.back().first, now));
      REQUIRE((checker.monitor(0).verdict() == Truth::no) == is_late);
      REQUIRE(checker.monitor(0).holds_at_end() == !is_late);
    }
  }
}

TEST_CASE("each bounded operator keeps to its bound") {
  // A step a millisecond, and a verdict after each.
  const auto verdicts = [](const std::string& formula, std::string_view letters) {
    const Specification specification = read_formula(formula);
    Checker checker(specification);
    std::string result;
    for (const char letter : letters) {
      checker.add(step(specification, letter - '0', result.size() * 1ms));
      result += name_of(checker.monitor(0).verdict()).front();
    }
    return result;
  };
  CHECK(verdicts("F[2ms] p", "001") == "??t");
  CHECK(verdicts("F[2ms] p", "0001") == "???f");
  CHECK(verdicts("F p within 2 ms", "0001") == "???f");
  CHECK(verdicts("p U[<=2ms] q", "1112") == "???f");
  CHECK(verdicts("p U[0, 2ms] q", "10") == "?f");
  CHECK(verdicts("G[2ms] p", "1110") == "???t");
  CHECK(verdicts("G[2ms] p", "110") == "??f");
  CHECK(verdicts("G(p -> !F[2ms] q)", "1002102") == "??????f");
  CHECK(verdicts("G(q -> O[2ms] p)", "1022") == "???f");
  CHECK(verdicts("G(q -> H[1ms] !p)", "10212") == "????f");
  CHECK(verdicts("G(r -> p S[2ms] q)", "2155") == "???f");
  CHECK(verdicts("G(p -> X(q within 1ms))", "102100") == "??????");
  CHECK(verdicts("G(p -> X(q within 1ms))", "1002") == "???f");
  CHECK(verdicts("(p -> q within 1ms) W r", "41000") == "ttttt");
  for (const char* formula : {"F[1ms] p -> q", "F[1ms] G p", "F G[1ms] p", "F[1ms] p | F q"})
    CHECK_HAS(scripted::refusal([&] { read_formula(formula); }), "must stand alone or after");
}

TEST_CASE("monitors are minimal") {
  CHECK(states("G(s -> ((!b & p) U e))") == 3);
  CHECK(states("G(p -> F q)") == 1);
  CHECK(states("X X p") == 5);
  CHECK(states("F p & F q & F r") == 8);
  CHECK(states("G p & F !p") == 1);
  CHECK(states("G(p -> O p)") == 1);
  CHECK(states("F(p & X X X q)") == 9);
}

TEST_CASE("operators bind as documented, in each spelling") {
  CHECK(means_the_same("!p U q & r | s -> t <-> u", "(((((!p) U q) & r) | s) -> t) <-> u"));
  CHECK(means_the_same("G p U X q W r", "(G p) U ((X q) W r)"));
  CHECK(means_the_same("p -> q -> r", "p -> (q -> r)"));
  CHECK(!means_the_same("p -> q -> r", "(p -> q) -> r"));
  CHECK(means_the_same("□(p → ◇q ∧ ¬r)", "[](p => <>q && not r)"));
  CHECK(means_the_same("GF \"a b\" or 0", "G(F('a b')) || FALSE"));
  CHECK(means_the_same("p M q", "!(!p W !q)"));
  CHECK(means_the_same("start & end U Go_on", "(start) & ((end) U (Go_on))"));
}

TEST_CASE("a formula past a limit is refused") {
  const auto repeat = [](std::string_view pattern, int times) {
    std::string text;
    for (int i = 0; i < times; ++i)
      text += fmt::format(fmt::runtime(pattern), i);
    return text;
  };
  const auto refusal = [](const std::string& formula) {
    return scripted::refusal([&] { read_formula(formula); });
  };
  CHECK(states(repeat("X ", 200) + "p") == 203);
  CHECK(states(repeat("(", 300) + "p" + repeat(")", 300)) == 3);
  CHECK_HAS(refusal(repeat("X ", 201) + "p"), "more than 200 temporal operators");
  CHECK_HAS(refusal(repeat("(", 100'000)), "nested more than 300 deep");
  CHECK_HAS(refusal(repeat("!", 100'000) + "p"), "nested more than 300 deep");
  CHECK_HAS(refusal(repeat("p{} | ", 300) + "q"), "at most 256 propositions");
  CHECK_HAS(refusal("F(p & " + repeat("X ", 30) + "q)"), "too large");
  CHECK_HAS(refusal(repeat("F p{} & ", 40) + "q"), "too large");
  CHECK(states("p U q") == 3);
}

} // namespace
} // namespace ltl
} // namespace bootfarm
