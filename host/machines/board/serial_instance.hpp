#pragma once

#include <deque>

#include "host/machines/board/serial_port.hpp"
#include "host/machines/host_timed_instance.hpp"
#include "parsers/board/telnet.hpp"

namespace bootfarm {

/// A console on a serial port or a serial server, which may go away and return.
class SerialInstance : public HostTimedInstance {
public:
  SerialInstance(std::shared_ptr<const PreparedBoard> board, Launch launch, Machine::Sink sink)
      : HostTimedInstance(std::move(launch), std::move(sink)), prepared_(std::move(board)) {}

protected:
  /// Bytes have come. False if they are left of an earlier boot, or of none.
  virtual bool take_output(std::string_view bytes) = 0;

  /// Keeps trying to open the port, from now until `close_port`.
  void open_port();
  void close_port();
  /// From now on the port has to be there, or to return in time.
  void expect_port(bool is_expected);
  /// Why the port is not open, or has been away when it should not; else empty.
  std::string port_trouble() const;
  /// Whether the port has been tried, and has had nothing to say for a moment.
  bool is_port_quiet() const;
  /// Ends the run as an error of the stand.
  void blame_stand(const std::string& why, Kind kind = Kind::stand_lost);

  void obey(const Steering& steering, size_t credit) override;
  std::string_view receive() override;
  void type(std::string_view keys) override;
  void on_console_end() override;
  void note_missed_deadline() override;

  std::shared_ptr<const PreparedBoard> prepared_;
  const Board& board_ = prepared_->board;
  /// Whether the board may reset, which can take its port away for a while.
  bool may_reset_ = false;

private:
  /// A key, or the start or end of a break, and the pause after it.
  struct Keystroke {
    std::string keys;
    std::optional<bool> is_break;
    Duration pause{};
  };

  void try_port();
  void take_port(OpenedPort opened);
  void retry_port(std::string problem);
  void press(Keystroke stroke);
  void press_next();

  bool wants_port_ = false;
  bool has_tried_ = false;
  /// Since when a port that is expected has not been there.
  std::optional<Clock::time_point> missed_since_;
  bool is_expected_ = false;
  std::string problem_;
  /// The board has spoken since the port was opened, so the server has accepted the line.
  bool has_heard_ = false;
  bool was_away_ = false;
  bool has_timed_out_ = false;
  Clock::time_point last_news_;
  std::optional<Telnet> telnet_;
  std::string received_;
  std::deque<Keystroke> strokes_;
  bool is_pausing_ = false;
  asio::steady_timer port_timer_{launch_.loop->io};
  asio::steady_timer key_timer_{launch_.loop->io};
};

} // namespace bootfarm
