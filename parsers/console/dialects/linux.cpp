#include "parsers/console/dialects/linux.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

std::vector<Dialect::Report> kernel_reports() {
  using enum FindingKind;
  constexpr bool seek_detail = true;
  constexpr bool signed_by_title = false;
  constexpr bool may_continue = true;
  return {
      {panic, R"(---\[ end Kernel panic - not syncing: (.*?)(?: \]---)?$)", R"(\1)",
       signed_by_title, may_continue},
      {panic, R"(Kernel panic - not syncing: (.+))", R"(\1)"},
      {panic, R"(Kernel panic - n|^Kernel panic(?: -|:|\s*$))", "Kernel panic"},
      {oops, R"((?:Unable to handle|\bBUG:(?: unable to handle)?) kernel NULL pointer dereference)",
       "NULL pointer dereference", seek_detail},
      {oops, R"(Unable to handle kernel ([a-z -]+?)(?: at virtual|$))", R"(bad kernel \1)",
       seek_detail},
      {oops, R"(\bBUG: unable to handle (?:page fault|kernel paging request))",
       "bad kernel paging request", seek_detail},
      {oops,
       R"(^(?:Unhandled (?:fault|prefetch abort): [^(]+\(0x|SError Interrupt on CPU|Insufficient stack space to handle))",
       "unhandled exception", seek_detail},
      {oops, R"(Internal error: ([A-Za-z -]+).*\[#\d+\])", R"(\1)", seek_detail, may_continue},
      {oops,
       R"((general protection fault|invalid opcode|divide error|double fault|stack segment)[:,].*\[#\d+\])",
       R"(\1)", seek_detail, may_continue},
      {oops, R"(Oops[ :\[].*#\d+\]|Kernel BUG\b.*\[#\d+\]|^Oops: [0-9a-f]+\b|Internal error: Oops)",
       "Oops", seek_detail, may_continue},
      {kasan, R"(\bBUG: (KASAN: [\w -]+? in [\w.]+))", R"(\1)"},
      {kasan, R"(\bBUG: (KASAN: \S*))", R"(\1)", seek_detail},
      {kfence, R"(\bBUG: (KFENCE: [\w -]+? in [\w.]+|KFENCE:))", R"(\1)"},
      {ubsan, R"(\b(UBSAN: [\w -]+? in )(?:\S*/)?([^\s:]+))", R"(\1\2)", seek_detail},
      {soft_lockup, R"(\bBUG: soft lockup)", "soft lockup", seek_detail},
      {hard_lockup, R"([Ww]atchdog detected hard LOCKUP)", "hard lockup"},
      {hung_task, R"(INFO: task .+:\d+ (?:is )?blocked (?:in I/O wait )?for more than)",
       "hung task", seek_detail},
      {rcu_stall, R"(INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall)", "RCU stall"},
      {oom, R"([Oo]ut of memory[^:]*: Kill(?:ed)? process \d+ \((.*?)\))",
       R"(out of memory, killed \1)"},
      {oom, R"(Out of memory and no killable processes)", "out of memory"},
      {lockdep,
       R"((?:WARNING|\[ INFO): (possible [\w -]+ detected|inconsistent lock state|suspicious RCU usage|bad unlock balance)"
       R"(|held lock freed|lock held when returning|\S+-safe -> \S+-unsafe lock order|nested lock was not taken))",
       R"(lockdep: \1)", seek_detail},
      {lockdep, R"(WARNING: \S+ still has locks held)", "lockdep: locks still held", seek_detail},
      {bug, R"([Kk]ernel BUG at (?:\S*/)?([^\s:]+))", R"(kernel BUG at \1)", seek_detail},
      {bug,
       R"(\bBUG: (sleeping function called from invalid context|scheduling while atomic|spinlock (?:lockup|bad magic|recursion|already unlocked|wrong \w+|cpu recursion)|Bad page \w+|workqueue lockup|KCSAN: \S+))",
       R"(BUG: \1)", seek_detail},
      {bug, R"((?:^|[\w.]: |\[ )BUG: ([^\]]+))", R"(BUG: \1)", seek_detail},
      {bug, R"(^BUG (\S+) \((?:Not t|T)ainted[^)]*\): (.*))", R"(BUG: \2 in slab \1)", seek_detail},
      {warning, R"(WARNING: (?:CPU: \d+ PID: \d+ )?at (?:\S*/)?([^\s:]+):\d+ ([A-Za-z_]\w*))",
       R"(WARNING at \1 in \2)"},
      {warning,
       R"(WARNING: (?:\[.*\] )?(?:\S*/)?([^\s:]+):\d+ at ([A-Za-z_]\w*)\S*(?: \[\w+\])?, CPU#)",
       R"(WARNING at \1 in \2)"},
      {warning,
       R"(WARNING: (?:CPU: \d+ PID: \d+ at|at) (?:\S*/)?([^\s:]+):\d+|WARNING: CPU: \d+ PID: \d+)",
       R"(WARNING at \1)", seek_detail},
  };
}

/// BUG() traps, and so goes on as an oops. The reports that merely say "BUG:" do not.
bool continues_oops(const Headline& open, const Headline& next) {
  return next.may_continue &&
         (open.kind == FindingKind::oops || open.title.starts_with("kernel BUG"));
}

/// The kernel panics from within some reports, and when an init that oopsed has died.
bool follows_kernel_report(std::string_view panic, std::string_view earlier_excerpt) {
  static const Pattern caused(
      R"(^(?:Fatal exception|Attempted to kill the idle task|Aiee, killing|softlockup: hung tasks)"
      R"(|hung_task: blocked tasks|Hard LOCKUP|RCU Stall|(?:\w+: )?panic_on_\w+ set|kasan\.fault=panic)"
      R"(|scheduling while atomic|.*: Fatal exception))");
  static const Pattern another_task(R"(\bPID: (?:[02-9]|1\d))");
  return panic.starts_with("Attempted to kill init! exitcode=0xb")
             ? !another_task.matches(earlier_excerpt)
             : caused.matches(panic);
}

std::optional<std::string> add_function(const std::string& title, std::string_view message) {
  const auto function = telling_function(message);
  return function ? std::optional(title + " in " + *function) : std::nullopt;
}

bool ends_kernel_report(std::string_view message) {
  static const Pattern last_line(R"(^---\[ end |^={40,}$)");
  return last_line.matches(message);
}

} // namespace

std::optional<std::string> telling_function(std::string_view message) {
  // x86 marks guesses with "? ".
  static const Pattern frame(R"((\? +)?([A-Za-z_]\w*)[\w.]*\+0x[0-9a-f]+/0x[0-9a-f]+)");
  static const Pattern machinery(
      R"(^_*(?:dump_|show_|unwind_|walk_stack|print_|warn|report_bug|bug_handler|die\b|panic|spin_(?:dump|bug))"
      R"(|(?:ub|ka|a|kc)san_|kfence_|might_|switch_to|(?:io_|preempt_)?schedule|sched_show|context_switch)"
      R"(|(?:do_)?raw_(?:spin|read|write)_|(?:queued|arch)_spin|mutex_lock|rwsem_|down(?:_|$)|(?:do_)?wait_for_|lock_acquire)"
      R"(|msleep|(?:pi_|arch_)?(?:mem|str)(?:cpy|set|move|cmp|len)|(?:const_u|u|timer_)?delay|list_(?:add|del)_valid)"
      R"(|watchdog_|hrtimer_|run_hrtimer|rcu_(?:dump|sched_clock|check|pending)|nmi_|update_process_times|tick_|arch_timer|riscv_(?:timer|intc))"
      R"(|(?:generic_)?handle_(?:\w*irq|exception|bug|overflow)|gic_|(?:do|call_on)_(?:irq|interrupt)|call_with_stack|irq_|(?:asm_)?(?:sysvec|exc)_)"
      R"(|el1h?_|exit_to_|irqentry_|(?:do_|handle_)softirq|call_on_irq|ret_from_exception|do_trap))");
  if (message.find("+0x") == std::string_view::npos)
    return std::nullopt;
  const auto found = frame.groups(message);
  if (found.empty() || !found[1].empty() || machinery.matches(found[2]))
    return std::nullopt;
  return std::string(found[2]);
}

bool BlockedTasks::begins_probe(std::string_view message) {
  static const Pattern probe("^sysrq: (?:SysRq : )?(?:Changing Loglevel|Show )");
  return message.starts_with("sysrq: ") && probe.matches(message);
}

void BlockedTasks::observe(std::string_view text, std::string_view message) {
  static const Pattern blocked(R"(^task:.* state:D|^\S.{14} +D +\d+ )");
  is_in_task = !message.starts_with("sysrq: ") &&
               (is_in_task || (function.empty() && blocked.matches(message)));
  if (is_in_task && stack.size() < 1500)
    stack.append(clip(text, 200)).append("\n");
  if (is_in_task && function.empty())
    function = telling_function(message).value_or("");
}

Dialect linux_dialect() {
  return {
      .reports = kernel_reports(),
      .tidy_title = normalise,
      .add_detail = add_function,
      // An arm32 oops can dump this many lines of registers and memory before its stack.
      .detail_lines = 150,
      .excerpt_lines = limits::excerpt_lines,
      .ends_report = ends_kernel_report,
      .continues = continues_oops,
      .is_consequence = follows_kernel_report,
      .signs = {
          .banner = R"(^\W{0,8}Linux version \d)",
          .init = R"(^(?:Run \S+ as init process|Freeing unused kernel))",
          .init_exec = R"(^Run \S+ as init process)",
          .console_switch = R"(console \[\w+\] (?:en|dis)abled)",
          .log_command = R"(dmesg|/proc/version|/(?:proc|dev)/kmsg|journalctl)",
          .farewell = R"(^(?:reboot: Restarting|kexec_core: Starting new kernel))",
          .power_down =
              R"(^(?:reboot: (?:Power down|System halted|Power off not available)|(?:Power down|System halted)\.?$))"}};
}

} // namespace bootfarm
