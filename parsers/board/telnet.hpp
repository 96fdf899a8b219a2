#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>

namespace bootfarm {

/// The client's side of telnet (RFC 854), and of its control of a serial port (RFC 2217).
class Telnet {
public:
  /// With a `baud`, it also sets up the server's port.
  explicit Telnet(std::optional<unsigned> baud);

  /// Gives the console's own bytes. A command may stand anywhere, and be cut anywhere.
  std::string decode(std::string_view bytes);
  /// What is owed to the server.
  std::string take_answers();
  std::string encode(std::string_view keys) const;
  /// What begins a break, and what ends it.
  std::string break_signal(bool is_on) const;
  /// False once the server has turned down the control of its port.
  bool controls_port() const { return !is_control_refused_; }

private:
  enum class State : uint8_t { data, after_cr, command, option, setting, setting_command };

  void take_data(char byte, std::string& console);
  void take_command(char byte, std::string& console);
  void negotiate(unsigned char option);

  std::optional<unsigned> baud_;
  State state_ = State::data;
  char verb_ = 0;
  std::string answers_;
  /// The options that are on or asked for, on this side and on the server's.
  std::bitset<256> ours_;
  std::bitset<256> theirs_;
  bool is_port_set_ = false;
  bool is_control_refused_ = false;
};

} // namespace bootfarm
