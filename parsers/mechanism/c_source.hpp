#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bootfarm::mechanism {

/// The statements of a C or C++ file, as far as they show without its headers and macros.
class CSource {
public:
  struct Position {
    uint32_t line = 0;
    uint32_t column = 0;

    auto operator<=>(const Position&) const = default;
  };
  struct Token {
    std::string_view text;
    Position at;
  };
  using Tokens = std::span<const Token>;

  /// A plain statement, one part of a declaration or of a `for`, or the test of an `if` or a loop.
  struct Statement {
    enum class Kind : uint8_t { plain, test_of_if, test_of_loop, test_of_switch };

    Kind kind{};
    Tokens tokens;
    /// With the keyword and the parentheses of a test.
    Position begin;
    Position end;
    /// Of an `if`.
    Position body_end;
    bool has_else = false;
  };

  explicit CSource(std::string_view text);
  CSource(const CSource&) = delete;
  CSource& operator=(const CSource&) = delete;

  /// Null if there is none. With a column of 0, it is the first on that line.
  const Statement* statement_at(Position at) const;
  /// One of this source's, with the one before it and the one after.
  std::span<const Statement> neighbours_of(const Statement& statement) const;
  /// From 1.
  std::string_view line(uint32_t number) const;

private:
  void split_into_tokens();
  /// Each of these takes a token's place, and gives that of the next one behind what it has read.
  size_t read_statement(size_t at, size_t depth);
  size_t read_test(size_t keyword, size_t depth);
  size_t read_plain(size_t at);
  void add_parts(size_t begin, size_t end);
  bool is(size_t at, std::string_view text) const {
    return at < tokens_.size() && tokens_[at].text == text;
  }

  std::string text_;
  std::vector<std::string_view> lines_;
  std::vector<Token> tokens_;
  std::vector<Statement> statements_;
};

/// The place of the bracket that closes the one at `open`, or else the size.
size_t closing_of(CSource::Tokens tokens, size_t open);

/// The parts between the `separator`s that stand outside all brackets.
std::vector<CSource::Tokens> split_at(CSource::Tokens tokens, std::string_view separator);

} // namespace bootfarm::mechanism
