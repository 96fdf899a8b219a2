#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "models/limits.hpp"
#include "models/machine.hpp"

namespace bootfarm {

/// Leases each board to one run at a time, and sets aside those whose stand keeps failing.
class BoardPool {
public:
  using Boards = std::vector<Needs::Board>;

  void add_campaign(Boards boards) { campaigns_.push_back(std::move(boards)); }

  /// A campaign without boards always has one.
  bool has_board_for(size_t campaign) {
    return campaigns_.at(campaign).empty() || next_for(campaign) != nullptr;
  }

  /// Gives the board's name, or nothing for a campaign without boards.
  std::string acquire(size_t campaign) {
    const Needs::Board* board = next_for(campaign);
    if (board == nullptr)
      return {};
    states_[board->port].is_busy = true;
    return board->name;
  }

  void release(size_t campaign, const std::string& name, bool had_error) {
    const Boards& boards = campaigns_.at(campaign);
    const auto board = std::ranges::find(boards, name, &Needs::Board::name);
    if (board == boards.end())
      return;
    State& state = states_[board->port];
    state = {.errors = had_error ? state.errors + 1 : 0, .released = ++releases_};
  }

private:
  struct State {
    bool is_busy = false;
    /// In a row.
    unsigned errors = 0;
    uint64_t released = 0;
  };

  /// The one that has waited longest, so that a run that is tried again meets another. When all are
  /// set aside, all get their tries, until the campaign gives up.
  const Needs::Board* next_for(size_t campaign) {
    const Boards& boards = campaigns_.at(campaign);
    const auto is_aside = [&](const Needs::Board& board) {
      return states_[board.port].errors >= limits::board_errors;
    };
    const bool are_all_aside = std::ranges::all_of(boards, is_aside);
    const Needs::Board* next = nullptr;
    for (const Needs::Board& board : boards)
      if (!states_[board.port].is_busy && (are_all_aside || !is_aside(board)) &&
          (next == nullptr || states_[board.port].released < states_[next->port].released))
        next = &board;
    return next;
  }

  std::vector<Boards> campaigns_;
  std::map<std::string, State> states_;
  uint64_t releases_ = 0;
};

} // namespace bootfarm
