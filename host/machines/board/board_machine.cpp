#include <future>

#include <fmt/format.h>

#include "host/machines/board/board_instance.hpp"
#include "host/machines/user_command.hpp"

namespace bootfarm {
namespace {

using SharedBoard = std::shared_ptr<const PreparedBoard>;

/// A board may have been left on, by a farm that was killed or by a person.
void switch_all_off(const std::vector<SharedBoard>& boards) {
  EventLoop loop;
  std::vector<std::promise<void>> ends(boards.size());
  for (size_t i = 0; i < boards.size(); ++i)
    asio::post(loop.io, [&loop, &prepared = *boards[i], &end = ends[i]] {
      const Board& board = prepared.board;
      if (board.link == Board::Link::port && open_serial_port(loop.io, prepared).is_busy)
        return end.set_value();
      ProcessSpec hook = prepared.power_off;
      hook.environment = {"BOOTFARM_BOARD=" + board.name};
      // If it fails, the board's first run tries again, and tells why.
      BackgroundTool::start(loop, hook, Attachment::detached, board.hook_deadline,
                            [&](const BackgroundTool::Result& result) {
                              if (result.status == 0)
                                prepared.stand->off_since = std::chrono::steady_clock::now();
                              end.set_value();
                            });
    });
  for (auto& end : ends)
    end.get_future().wait();
}

struct BoardMachine : Machine {
  std::vector<SharedBoard> boards;

  std::unique_ptr<Instance> start(Launch launch, Sink sink) const override {
    const SharedBoard board = *std::ranges::find(
        boards, launch.board, [](const SharedBoard& one) { return one->board.name; });
    return std::make_shared<BoardInstance>(board, std::move(launch), std::move(sink))->start();
  }

  Words claim() const override {
    Words taken;
    std::vector<SharedBoard> new_ones;
    for (const SharedBoard& prepared : boards) {
      if (prepared->stand->lock_file)
        continue;
      if (prepared->stand->lock())
        new_ones.push_back(prepared);
      else
        taken.push_back(fmt::format("board '{}' is locked: another bootfarm is using {}",
                                    prepared->board.name, prepared->board.serial));
    }
    if (taken.size() == boards.size())
      throw HostError(fmt::format("{}; wait for that one to end", fmt::join(taken, "; ")));
    switch_all_off(new_ones);
    return taken;
  }

  std::string command_line(const Launch& /*launch*/) const override {
    const PreparedBoard& first = *boards.front();
    return fmt::format("cd {} && {} && {} # then listen on {}", shell_quote(first.power_on.folder),
                       shell_line(first.power_off.argv), shell_line(first.power_on.argv),
                       shell_quote(printable(first.board.serial)));
  }
};

/// What names a board for the lock and the lease, whichever profile it is in.
std::string port_of(const Board& board, const fs::path& folder) {
  return board.link == Board::Link::port
             ? fs::absolute(folder / board.serial).lexically_normal().string()
             : fmt::format("{}:{}", lower_case(board.host), board.service);
}

SharedMachine prepare_boards(const Preparation& preparation) {
  const Profile& profile = preparation.profile;
  const Target& target = profile.target;
  auto machine = std::make_shared<BoardMachine>();
  // Only what is flashed is the experiment. The stand may change, and differ between shards.
  const auto hook = [&](const Words& words, size_t hashed) {
    return words.empty() ? ProcessSpec{}
                         : find_command(words, "", "board", hashed, preparation).process;
  };
  std::vector<PreparedBoard> boards;
  for (const Board& board : target.boards) {
    const std::string port = port_of(board, preparation.finder.folder_for("board"));
    boards.push_back({board, &Stand::of(port), hook(board.power_on, 0), hook(board.power_off, 0),
                      hook(board.reset, 0), hook(board.flash, target.inputs ? 1 : SIZE_MAX)});
    preparation.needs.boards.push_back({board.name, port});
  }
  find_listed_inputs(preparation);
  std::string inputs = preparation.finder.folder_for("board");
  for (const Input& input : preparation.finder.inputs())
    inputs += input.sha256;
  for (PreparedBoard& prepared : boards) {
    prepared.may_reset = profile.resets_itself();
    if (profile.stages.size() > 1)
      prepared.first_marker = Pattern::any_of(profile.stages.front().markers);
    prepared.image = shell_line(prepared.flash.argv) + inputs + shell_line(preparation.environment);
    machine->boards.push_back(std::make_shared<const PreparedBoard>(std::move(prepared)));
  }
  preparation.fingerprint["machine"] = "board";
  return machine;
}

} // namespace

MachineType board_machine() {
  const auto can = [](const Target& target) {
    return Capabilities{
        .reset = true,
        .cut_power = true,
        .send_sysrq = std::ranges::count(target.boards, Board::Link::tcp, &Board::link) == 0};
  };
  const auto needs = [](const Target& target) {
    return Needs{.least_memory = limits::mib,
                 .tasks = 3,
                 .usual_jobs = target.boards.size(),
                 .most_jobs = target.boards.size()};
  };
  return {"a board", [](const Target& target) { return !target.boards.empty(); }, can, needs,
          prepare_boards};
}

} // namespace bootfarm
