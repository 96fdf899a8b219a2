#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "models/errors.hpp"

namespace {

using namespace bootfarm;

Exit guarded(int argc, const char* const* argv) {
  try {
    const Exit exit = dispatch(argc, argv);
    const bool lost = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
    if (lost && errno != EPIPE && exit != Exit::interrupted)
      throw HostError(describe_errno("cannot write to standard output"));
    return exit;
  } catch (const Interrupted&) {
    return Exit::interrupted;
  } catch (const InputError& error) {
    say(std::string("bootfarm: ") + error.what());
    return Exit::bad_input;
  } catch (const GuestFailure& failure) {
    say(std::string("bootfarm: ") + failure.what());
    return Exit::rejected;
  } catch (const std::exception& error) {
    say(std::string("bootfarm: ") + error.what());
    return Exit::host_failed;
  }
}

} // namespace

int main(int argc, char** argv) {
  // With a standard stream closed, the journal could get its number, and messages would land in it.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
  // A limit on file size is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  // Inherited as ignored, it would make the kernel throw away the children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  return static_cast<int>(guarded(argc, argv));
}
