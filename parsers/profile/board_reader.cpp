#include "parsers/profile/board_reader.hpp"

#include <fmt/format.h>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

void read_serial(const Value& value, Board& board) {
  static const Pattern address(
      R"((?i)^(tcp|telnet|rfc2217)://(?:\[([^\]]+)\]|([^:/\s]+)):(\d{1,5})/?$)");
  board.serial = value.text();
  const auto parts = address.groups(board.serial);
  if (parts.empty() ? board.serial.empty() || board.serial.find("://") != std::string::npos
                    : parse_integer(parts[4]).value_or(0) - 1 >= UINT16_MAX)
    value.fail(
        R"(give a port such as "/dev/ttyUSB0", or tcp://, telnet:// or rfc2217:// and HOST:PORT)");
  if (parts.empty())
    return;
  const std::string scheme = lower_case(parts[1]);
  board.link = scheme == "tcp"      ? Board::Link::tcp
               : scheme == "telnet" ? Board::Link::telnet
                                    : Board::Link::rfc2217;
  board.host = parts[2].empty() ? parts[3] : parts[2];
  board.service = parts[4];
}

Board read_board(const Value& value, size_t number) {
  const Table table(value, "[[target.board]]",
                    {"name", "serial", "baud", "power_on", "power_off", "reset", "flash", "reflash",
                     "off_time", "key_delay", "hook_deadline", "flash_deadline", "port_deadline"});
  Board board{.name = fmt::format("board{}", number)};
  table.read("name", board.name, &Value::label);
  read_serial(table.require("serial", R"("/dev/ttyUSB0")"), board);
  table.read("baud", board.baud,
             [](const Value& v) { return static_cast<unsigned>(v.integer(50, 12'000'000)); });
  board.power_on = table.require("power_on", R"(["./relay", "1", "on"])").command();
  board.power_off = table.require("power_off", R"(["./relay", "1", "off"])").command();
  table.read("reset", board.reset, &Value::command);
  table.read("flash", board.flash, &Value::command);
  table.read("reflash", board.reflash, [&](const Value& v) {
    if (v.flag() && board.flash.empty())
      v.fail(R"(this repeats a flash; add one, as in flash = ["./flash", "1"])");
    return v.flag();
  });
  table.read("off_time", board.off_time, &Value::duration);
  table.read("key_delay", board.key_delay, [](const Value& v) {
    if (v.duration() > 200ms)
      v.fail(R"(give 200 ms at most, such as "10ms")");
    return v.duration();
  });
  table.read("hook_deadline", board.hook_deadline, &Value::positive_duration);
  table.read("flash_deadline", board.flash_deadline, &Value::positive_duration);
  table.read("port_deadline", board.port_deadline, &Value::positive_duration);
  return board;
}

} // namespace

std::vector<Board> read_boards(const Value& value) {
  std::vector<Board> boards;
  for (const Value& table : value.list()) {
    Board board = read_board(table, boards.size() + 1);
    for (const Board& other : boards)
      if (other.name == board.name || other.serial == board.serial)
        table.fail(fmt::format("board '{}' has this {} too; give each its own", other.name,
                               other.name == board.name ? "name" : "serial"));
    if (boards.size() == limits::boards)
      table.fail(fmt::format("a pool has at most {} boards; split it into shards", limits::boards));
    boards.push_back(std::move(board));
  }
  if (boards.empty())
    value.fail("list at least one board, each under [[target.board]]");
  return boards;
}

} // namespace bootfarm
