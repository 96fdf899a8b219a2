#include "parsers/board/telnet.hpp"

#include <utility>

namespace bootfarm {
namespace telnet {

constexpr char end_setting = '\xf0';
constexpr char line_break = '\xf3';
constexpr char begin_setting = '\xfa';
constexpr char will = '\xfb';
constexpr char wont = '\xfc';
constexpr char please_do = '\xfd';
constexpr char dont = '\xfe';
constexpr char escape = '\xff';

constexpr unsigned char binary = 0;
constexpr unsigned char echo = 1;
constexpr unsigned char no_go_ahead = 3;
constexpr unsigned char port_control = 44;

enum Setting : char { baud = 1, data_bits, parity, stop_bits, control };

std::string command(char verb, unsigned char option) {
  return {escape, verb, static_cast<char>(option)};
}

std::string port_setting(Setting setting, std::string_view value) {
  std::string text = command(begin_setting, port_control) + static_cast<char>(setting);
  for (const char byte : value)
    text.append(byte == escape ? 2 : 1, byte);
  return text + escape + end_setting;
}

} // namespace telnet

Telnet::Telnet(std::optional<unsigned> baud) : baud_(baud) {
  using namespace telnet;
  ours_[binary] = theirs_[binary] = true;
  ours_[port_control] = baud.has_value();
  answers_ = command(will, binary) + command(please_do, binary) +
             (baud ? command(will, port_control) : "");
}

std::string Telnet::take_answers() {
  return std::exchange(answers_, {});
}

std::string Telnet::decode(std::string_view bytes) {
  std::string console;
  for (const char byte : bytes) {
    if (state_ == State::data || state_ == State::after_cr) {
      take_data(byte, console);
    } else if (state_ == State::command) {
      take_command(byte, console);
    } else if (state_ == State::option) {
      negotiate(static_cast<unsigned char>(byte));
      state_ = State::data;
    } else if (state_ == State::setting) {
      state_ = byte == telnet::escape ? State::setting_command : State::setting;
    } else {
      state_ = byte == telnet::end_setting ? State::data : State::setting;
    }
  }
  return console;
}

void Telnet::take_data(char byte, std::string& console) {
  // Outside binary mode, a bare CR is padded.
  const bool is_padding = state_ == State::after_cr && byte == '\0' && !theirs_[telnet::binary];
  state_ = byte == telnet::escape ? State::command : byte == '\r' ? State::after_cr : State::data;
  if (state_ != State::command && !is_padding)
    console += byte;
}

void Telnet::take_command(char byte, std::string& console) {
  using namespace telnet;
  verb_ = byte;
  const bool has_option = byte == will || byte == wont || byte == please_do || byte == dont;
  state_ = has_option ? State::option : byte == begin_setting ? State::setting : State::data;
  if (byte == escape)
    console += byte;
}

/// Only a change is answered, or the two sides would answer each other for ever.
void Telnet::negotiate(unsigned char option) {
  using namespace telnet;
  const bool is_ours = verb_ == please_do || verb_ == dont;
  const bool is_asked = verb_ == please_do || verb_ == will;
  const bool is_welcome = option == binary || option == no_go_ahead ||
                          (option == echo && !is_ours) || (option == port_control && baud_);
  auto& options = is_ours ? ours_ : theirs_;
  if (options[option] != is_asked) {
    options[option] = is_asked && is_welcome;
    answers_ +=
        command(options[option] ? (is_ours ? will : please_do) : (is_ours ? wont : dont), option);
  }
  if (option != port_control || !is_ours || !baud_)
    return;
  is_control_refused_ = !is_asked;
  if (!is_asked || std::exchange(is_port_set_, true))
    return;
  std::string rate;
  for (const unsigned shift : {24U, 16U, 8U, 0U})
    rate += static_cast<char>(*baud_ >> shift);
  // Eight bits, no parity, one stop bit and no flow control.
  answers_ += port_setting(baud, rate) + port_setting(data_bits, "\x08") +
              port_setting(parity, "\x01") + port_setting(stop_bits, "\x01") +
              port_setting(control, "\x01");
}

std::string Telnet::encode(std::string_view keys) const {
  std::string bytes;
  for (const char key : keys) {
    bytes.append(key == telnet::escape ? 2 : 1, key);
    if (key == '\r' && !ours_[telnet::binary])
      bytes += '\0';
  }
  return bytes;
}

std::string Telnet::break_signal(bool is_on) const {
  if (is_port_set_)
    return telnet::port_setting(telnet::control, is_on ? "\x05" : "\x06");
  return is_on ? std::string{telnet::escape, telnet::line_break} : "";
}

} // namespace bootfarm
