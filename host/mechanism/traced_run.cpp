#include "host/mechanism/traced_run.hpp"

#include <fcntl.h>

#include <set>

#include <fmt/format.h>
#include <csignal>

#include "host/process/tool.hpp"
#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/mechanism/executable.hpp"

namespace bootfarm::mechanism {
namespace {

// Valgrind's own code and tables.
constexpr uint64_t tracer_memory = 400 * limits::mib;

void extend(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// Only the system's libraries are there. The whole root, even if read-only, would bring its
/// sockets.
Words sandbox() {
  Words words{require_tool("bwrap", "bubblewrap"),
              "--unshare-all",
              "--die-with-parent",
              "--new-session",
              "--cap-drop",
              "ALL",
              "--hostname",
              "bootfarm",
              "--proc",
              "/proc",
              "--remount-ro",
              "/proc",
              "--dev",
              "/dev",
              "--remount-ro",
              "/dev"};
  for (const char* path :
       {"/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"})
    extend(words, {"--ro-bind-try", path, path});
  // Valgrind would read them at each start.
  if (fs::is_directory("/usr/lib/debug"))
    extend(words, {"--tmpfs", "/usr/lib/debug", "--remount-ro", "/usr/lib/debug"});
  return words;
}

/// Holds `work`, in which the program starts, `tmp`, and its standard streams.
struct Scratch {
  fs::path path;

  explicit Scratch(const fs::path& parent) {
    fs::create_directories(parent);
    std::string pattern = fs::absolute(parent / "XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr)
      throw HostError(describe_errno("cannot make a folder in " + parent.string()));
    path = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove_scratch(path); }
};

/// All that comes before the program. `tracer` is given the path that it has in the sandbox.
Words confinement(const Study& study, const fs::path& scratch, fs::path& tracer) {
  Words words;
  if (study.is_sandboxed) {
    words = sandbox();
    extend(words, {"--bind", scratch, "/scratch", "--bind", scratch / "tmp", "/tmp"});
    for (const std::string& path : study.readable)
      extend(words, {"--ro-bind", path, path});
    extend(words, {"--ro-bind", std::exchange(tracer, "/tracer"), "/tracer", "--remount-ro", "/",
                   "--chdir", "/scratch/work"});
  }
  const RunLimits& limits = study.limits;
  extend(words, {"/usr/bin/prlimit", "--core=0", "--nofile=256", "--stack=8388608",
                 fmt::format("--as={}", limits.memory_bytes + tracer_memory),
                 fmt::format("--fsize={}", limits.output_bytes + limits::mib), "/usr/bin/env", "-i",
                 "PATH=/usr/bin:/bin", "TMPDIR=../tmp",
                 fmt::format("LD_LIBRARY_PATH={}", fmt::join(study.readable, ":"))});
  return words;
}

Words command_for(const Study& study, size_t pair, const Code& code, const fs::path& scratch,
                  uint64_t most_blocks) {
  fs::path tracer = library_folder() / "bootfarm-tracer";
  if (!fs::exists(tracer))
    throw HostError(
        "the tracer is missing; it is built on x86-64 hosts, with Valgrind's libraries");
  Words words = confinement(study, scratch, tracer);
  extend(words,
         {"VALGRIND_LAUNCHER=none", tracer, "--tool=bootfarm", "-q", "--vgdb=no",
          "--command-line-only=yes", "--num-transtab-sectors=4", "--input=../stdin",
          "--output=../stdout", fmt::format("--entry={}", code.entry),
          fmt::format("--text={}", code.address), fmt::format("--text-size={}", code.bytes.size()),
          fmt::format("--most-blocks={}", most_blocks),
          fmt::format("--most-output={}", study.limits.output_bytes), "./program"});
  extend(words, study.pairs[pair].args);
  return words;
}

/// Shows each entry with its mode, and then makes it readable and removable. Links are never
/// followed, since the program chose where they lead.
void open_up(const fs::path& folder,
             const std::function<void(const fs::path&, fs::file_status, int depth)>& see = {}) {
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::recursive_directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    const fs::file_status status = fs::symlink_status(entry->path(), ignored);
    if (!fs::is_symlink(status))
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
    if (see)
      see(entry->path(), status, entry.depth());
  }
}

std::string hash_outputs(const fs::path& scratch) {
  std::set<std::string> entries;
  open_up(scratch, [&](const fs::path& path, fs::file_status status, int depth) {
    if (const std::string name = path.lexically_relative(scratch); name != "work/program")
      entries.insert(fmt::format("{}//{}//{}", name,
                                 depth > 0 ? static_cast<unsigned>(status.permissions()) : 0,
                                 fs::is_symlink(status)        ? fs::read_symlink(path).string()
                                 : fs::is_regular_file(status) ? sha256_of_file(path)
                                                               : ""));
  });
  Sha256 hash;
  for (const std::string& entry : entries)
    hash.add(entry);
  return hash.hex();
}

/// A program whose writes fail gives other output, which would be blamed on its fault.
void require_room(const fs::path& scratch) {
  const fs::path probe = scratch.string() + ".room";
  const Fd file = open_output(probe, O_CREAT | O_TRUNC);
  fs::remove(probe);
  write_at(file, 0, std::string(256 * limits::kib, 'x'), scratch.parent_path());
}

/// Gives the folder in which the program starts.
fs::path furnish(const Scratch& scratch, const StudyFolder& folder, size_t pair,
                 const std::string& executable) {
  fs::path work = scratch.path / "work";
  fs::copy(folder.input_folder(pair) / "files", work);
  fs::copy_file(folder.input_folder(pair) / "stdin", scratch.path / "stdin");
  fs::create_directory(scratch.path / "tmp");
  for (const fs::path& file : fs::directory_iterator(work))
    fs::permissions(file, fs::perms::owner_all);
  write_at(open_output(work / "program", O_CREAT), 0, executable, work / "program");
  fs::permissions(work / "program", fs::perms::owner_all);

  require_room(scratch.path);
  return work;
}

/// Cuts the tracer's bytes into records, and sorts those.
class RecordReader {
public:
  RecordReader(const std::function<void(States)>& take,
               const std::function<void(uint64_t, uint64_t)>& cover)
      : take_(&take), cover_(&cover) {}

  void feed(std::string_view bytes) {
    records_.resize(std::max(records_.size(), (held_ + bytes.size()) / sizeof(State) + 1));
    held_ += bytes.copy(reinterpret_cast<char*>(records_.data()) + held_, bytes.size());
    const size_t whole = held_ / sizeof(State);
    size_t from = 0;
    for (size_t i = 0; i <= whole; ++i) {
      if (i < whole && records_[i].kind <= trace_arets)
        continue;
      (*take_)(States(records_).subspan(from, i - from));
      from = i + 1;
      if (i < whole)
        note(records_[i]);
    }
    records_.front() = records_[whole];
    held_ %= sizeof(State);
  }

  bool has_begun = false;
  std::optional<State> last;

private:
  void note(const State& record) {
    has_begun = has_begun || record.kind == trace_begin;
    if (record.kind == trace_end)
      last = record;
    if (record.kind == trace_code && *cover_)
      (*cover_)(record.address, uint64_t{record.address} + record.stack_size);
  }

  const std::function<void(States)>* take_;
  const std::function<void(uint64_t, uint64_t)>* cover_;
  std::vector<State> records_;
  size_t held_ = 0;
};

} // namespace

void remove_scratch(const fs::path& folder) {
  open_up(folder);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

void require_sandbox() {
  constexpr std::string_view remedy =
      "a mutant is a wild program, so it is not run without one, unless you give --no-sandbox";
  if (!find_program("bwrap"))
    throw HostError(fmt::format(
        "there is no sandbox: install it with `sudo apt-get install bubblewrap`; {}", remedy));
  Words words = sandbox();
  words.emplace_back("/usr/bin/true");
  if (const ToolResult trial = capture(words, 60s); !trial.succeeded)
    throw HostError(
        fmt::format("the sandbox does not work here ({}); {}", trim(trial.messages), remedy));
}

TracedRun trace_run(const StudyFolder& folder, const Study& study, size_t pair,
                    const std::string& executable, Allowance allowance,
                    const std::function<void(States)>& take,
                    const std::function<void(uint64_t, uint64_t)>& cover) {
  const Scratch scratch(folder.scratch());
  const fs::path work = furnish(scratch, folder, pair, executable);

  RecordReader reader(take, cover);
  const ToolResult run = run_tool(
      {command_for(study, pair, read_executable(executable), scratch.path, allowance.blocks), work},
      {.patience = allowance.time,
       .on_output = [&](std::string_view bytes) { reader.feed(bytes); }});
  if (!reader.has_begun)
    throw HostError(fmt::format("the tracer could not start {}: {}", study.pairs[pair].name,
                                clip(trim(run.messages), 500)));
  if (!reader.last || reader.last->condition != trace_out_of_output)
    require_room(scratch.path);
  const bool ran_away = run.timed_out || (reader.last && reader.last->condition != trace_exited);
  const RunEnd end{run.status, ran_away, ran_away ? "" : hash_outputs(scratch.path)};
  // The program may have put a link in its place.
  const fs::path output = scratch.path / "stdout";
  return {end, reader.last, std::string(clip(trim(run.messages), 500)),
          !ran_away && fs::is_regular_file(fs::symlink_status(output))
              ? read_at(open_input(output), 0, limits::mib)
              : ""};
}

RunEnd run_untraced(const StudyFolder& folder, const Study& study, size_t pair,
                    const std::string& executable, Duration time) {
  const Scratch scratch(folder.scratch());
  const fs::path work = furnish(scratch, folder, pair, executable);
  fs::path tracer = library_folder() / "bootfarm-tracer";
  Words words = confinement(study, scratch.path, tracer);
  // The shell only opens the two files. The program's words reach it as arguments.
  extend(words, {"/bin/sh", "-c", R"(exec ./program "$@" <../stdin >../stdout)", "sh"});
  extend(words, study.pairs[pair].args);
  const ToolResult run = run_tool({words, work}, {.patience = time});
  const bool ran_away = run.timed_out || run.status == 128 + SIGXFSZ;
  return {run.status, ran_away, ran_away ? "" : hash_outputs(scratch.path)};
}

} // namespace bootfarm::mechanism
