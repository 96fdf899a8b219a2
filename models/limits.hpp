#pragma once

// Every limit on input. docs/limits.md states them for users.

#include <cstddef>
#include <cstdint>

#include "models/time.hpp"

namespace bootfarm::limits {

constexpr size_t kib = 1024;
constexpr size_t mib = 1024 * kib;

constexpr size_t profile_bytes = 1 * mib;
constexpr size_t key_parts = 200;
/// The files that one profile extends, one through another.
constexpr size_t bases = 32;
constexpr size_t measures = 100;
constexpr size_t trend_builds = 10'000;
constexpr size_t name_bytes = 100;
constexpr size_t stages = 1000;
constexpr size_t faults = 8;
constexpr size_t scenarios = 100;
constexpr size_t boards = 256;
/// Planned resets of one stage, and boots of one cycle.
constexpr unsigned boots_per_run = 10'000;
constexpr size_t checks = 1000;
constexpr size_t collected_files = 32;
/// Of each collected file, the end is kept.
constexpr size_t collected_bytes = 1 * mib;
/// Of a probe's or a hook's output, likewise.
constexpr size_t hook_output_bytes = 4 * kib;
constexpr size_t folder_files = 100'000;
/// In one directory of it, which takes mke2fs a time that grows with their square.
constexpr size_t folder_entries = 5000;
/// The failed runs of a campaign whose disks --keep-disk keeps.
constexpr size_t kept_disks = 10;
constexpr uint64_t recording_bytes = uint64_t{4096} * mib;
constexpr size_t recorded_writes = 2'000'000;
constexpr uint64_t recorded_disk_bytes = uint64_t{128} * 1024 * mib;
constexpr uint64_t crash_states = 100'000;
/// The groups of failures that `powercut` shrinks, and the boots that it gives each.
constexpr size_t groups_to_shrink = 10;
constexpr size_t boots_to_shrink = 80;
constexpr size_t cut_plan_bytes = 256 * mib;
/// Of a file system whose writes are to be named.
constexpr size_t mapped_files = 1'000'000;
/// With the words around a check, it has to fit BusyBox's line of 1,024.
constexpr size_t typed_line_bytes = 900;
constexpr Duration longest_duration = std::chrono::hours(24 * 366);
/// The limit on any time in a campaign's files, so that sums of them cannot overflow.
constexpr Duration longest_record = 50 * longest_duration;
constexpr uint64_t runs = 1'000'000'000;
constexpr size_t jobs = 100'000;
constexpr uint64_t shards = 10'000;
constexpr size_t manifest_bytes = 64 * mib;

constexpr size_t symbol_bytes = 256 * mib;

constexpr size_t default_console_bytes = 64 * mib;
/// A console may have one line for every this many bytes of its limit.
constexpr size_t bytes_per_line = 32;
constexpr size_t line_bytes = 1 * mib;
constexpr size_t tap_depth = 32;
/// How far before a kernel's second banner its boot may have begun, in a saved log.
constexpr size_t boot_lookback_bytes = 1 * mib;

/// How long a run waits for systemd to list its failed services.
constexpr Duration services_answer = 20s;

constexpr size_t findings_per_run = 32;
constexpr size_t findings_per_log = 10'000;
constexpr size_t signatures = 1000;
constexpr size_t signature_bytes = 200;
/// What `explain` compares: samples of runs, the first lines of each, and the order of the last
/// lines that are usual.
constexpr size_t explained_groups = 10;
constexpr size_t compared_failures = 200;
constexpr size_t compared_passes = 2000;
constexpr size_t compared_lines = 5000;
constexpr size_t ordered_lines = 1000;
constexpr size_t clues_per_group = 5;
constexpr size_t excerpt_lines = 30;
/// An HTML report has the end of one console for each group of failures, and lists its first runs.
constexpr size_t group_console_bytes = 64 * kib;
constexpr size_t page_console_bytes = 1 * mib;
constexpr size_t listed_runs = 200;

constexpr size_t specification_bytes = 1 * mib;
constexpr size_t properties = 200;
constexpr size_t propositions = 256;
/// The limit on all specifications of a profile, with their definitions written out.
constexpr size_t terms = 20'000;
constexpr size_t formula_depth = 300;
constexpr size_t temporal_operators = 200;
constexpr size_t monitor_states = 10'000;
constexpr size_t monitor_edges = 100'000;
constexpr size_t edges_in_all = 400'000;
/// Tasks, queues and mutexes that a guest has at one time.
constexpr size_t traced_objects = 1024;
constexpr size_t heap_blocks = 1'000'000;
constexpr size_t dump_bytes = 256 * mib;
/// Steering commands that await their acknowledgement.
constexpr size_t open_commands = 256;

constexpr size_t program_bytes = 256 * mib;
constexpr size_t debug_file_bytes = 2048 * mib;
constexpr size_t source_bytes = 16 * mib;
/// The places in a guest's program at which a plain boot is watched, and the mutants of one study.
constexpr size_t watched_sites = 900'000;
constexpr uint64_t image_mutants = 100'000;
constexpr size_t study_pairs = 500;
constexpr size_t mutants_per_operator = 1000;
constexpr size_t mutant_list_bytes = 1024 * mib;
constexpr uint64_t golden_blocks = 1'000'000'000;
constexpr size_t failure_list_bytes = 16 * mib;

/// On the host's clock, for a guest whose own does not move.
constexpr Duration guest_watchdog = 5min;
constexpr uint64_t shaken_runs = 100'000;
/// The kinds of failure that `shake` shrinks.
constexpr size_t shrunk_failures = 10;
constexpr size_t commits = 50'000;

/// Tries at one run before the host is given up on.
constexpr unsigned attempts = 5;
/// The same for a stand that says it has failed, or a farm that keeps being held up.
constexpr unsigned patient_attempts = 10;
/// Errors in a row after which a board is set aside, while others can take its runs.
constexpr unsigned board_errors = 3;
/// Tries at outlasting a launch that was cut short, before it counts against an accept.
constexpr unsigned repeats_of_cut = 100;

} // namespace bootfarm::limits
