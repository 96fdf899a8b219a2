#include "models/run/masking.hpp"
#include "parsers/profile/withholding.hpp"
#include "scripted.hpp"

namespace bootfarm {
namespace {

const Secret walnut{2, 0, "walnut7"};

std::string masked_reads(const std::vector<std::string>& reads) {
  Stream stream;
  for (const std::string& read : reads)
    stream.push_back(scripted::bytes(1s, read));
  mask_secrets(stream, {walnut}, true);
  std::string text;
  for (const StreamItem& item : stream)
    text += item.data;
  return text;
}

TEST_CASE("a secret is masked wherever the reads cut it") {
  const std::string console = "key walnut7, again walnut7\n";
  for (size_t cut = 0; cut <= console.size(); ++cut)
    CHECK(masked_reads({console.substr(0, cut), console.substr(cut)}) ==
          "key [***3.1], again [***3.1]\n");
}

TEST_CASE("a secret is masked across a wrap, an escape or a kernel message") {
  for (const std::string between : {"\r\n", " \r", "\x1b[0m", "[    3.141592] eth0: up\r\n"})
    CHECK(masked_reads({"wal" + between + "nut7\n"}) == "[***3.1]" + between + "\n");
}

TEST_CASE("the start of a secret is masked only where the console was cut off") {
  CHECK(masked_reads({"key walnu"}) == "key [***3.1]");
  CHECK(masked_reads({"a walnut tree\n"}) == "a walnut tree\n");
}

TEST_CASE("a stored profile lacks each send that holds a password, and keeps the others") {
  const auto stored = [](const std::string& keys) {
    return withhold_secrets({"test.toml", "[[stage]]\nname = 'a'\ndeadline = '1s'\n" + keys}).text;
  };
  for (const char* keys : {"marker = 'Password:'\nsend = \"walnut7\\n\"",
                           "marker = 'login:'\nsend = \"root\\nwalnut7\\n\"",
                           "marker = '# $'\nsend = \"su\\nwalnut7\\n\"",
                           "marker = '[Pp]assphrase é'\r\nsend = '''\r\nwalnut7\r\n''' # é"}) {
    CAPTURE(keys);
    CHECK(stored(keys).find("walnut") == std::string::npos);
    CHECK(withheld_stages({"test.toml", stored(keys)}) == std::vector<size_t>{0});
  }
  CHECK_HAS(stored("marker = 'login:'\nsend = \"root\\n\""), "root");
}

TEST_CASE("a password that an override replaces is withheld too") {
  const ProfileSource stored = withhold_secrets(
      {"test.toml",
       "[[stage]]\nname = 'a'\ndeadline = '1s'\nmarker = 'Password:'\nsend = 'walnut7'",
       {"stage.a.send=hazel8"}});
  CHECK(stored.text.find("walnut") == std::string::npos);
  CHECK(stored.overrides == std::vector<std::string>{"stage.a.send=<withheld>"});
}

} // namespace
} // namespace bootfarm
