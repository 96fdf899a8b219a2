#include "parsers/console/dialects/linux.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

std::vector<Dialect::Report> kernel_reports() {
  using enum FindingKind;
  return {
      {panic, R"(---\[ end Kernel panic - not syncing: (.*?)(?: \]---)?$)", R"(\1)", may_continue},
      {panic, R"(not syncing: (Attempted to kill init! exitcode=0x000000[08][4678b]\b.*))", R"(\1)",
       replaces_signal},
      // An escape that the message interrupts takes its first letter, and a browser changes the
      // dash.
      {panic, R"(K?ernel panic (?:-|–|—) not syncing: (.+))", R"(\1)"},
      {panic, R"(Kernel panic - n|^Kernel panic(?: -|:|\s*$))", "Kernel panic"},
      {oops,
       R"((?:Unable to handle|\bBUG:(?: unable to handle)?) [Kk]ernel NULL pointer dereference)",
       "NULL pointer dereference", seek_detail},
      {oops,
       R"(Unable to handle kernel ([a-z -]+?)(?: at virtual| at 0x| on (?:read|write)| for [a-z ]+| \(|$))",
       R"(bad kernel \1)", seek_detail},
      {oops, R"(\bBUG: unable to handle (?:page fault|kernel paging request))",
       "bad kernel paging request", seek_detail},
      {oops,
       R"(^(?:Unhandled (?:fault|prefetch abort): [^(]+\(0x|SError Interrupt on CPU|Insufficient stack space to handle))",
       "unhandled exception", seek_detail},
      {oops, R"(Internal error: ([A-Za-z -]+).*\[#\d+\])", R"(\1)", seek_detail | may_continue},
      {oops,
       R"((general protection fault|invalid opcode|divide error|double fault|stack segment)[:,].*\[#\d+\])",
       R"(\1)", seek_detail | may_continue},
      // PowerPC's.
      {oops, R"(Oops: ([A-Za-z -]+), sig: \d+ \[#\d+\])", R"(\1)", seek_detail | may_continue},
      {oops,
       R"((?:Oops: |Oops \[#|Oops\[#|Oops - ).*\d+\]|Kernel BUG\b.*\[#\d+\]|^Oops: [0-9a-f]+\b|Internal error: Oops)",
       "Oops", seek_detail | may_continue},
      // MIPS names its traps in its own words, and so do x86's rarer ones. The first has [#1].
      {oops, R"(^([A-Za-z][\w !/-]*?)(?:: [0-9a-f]{4} \[#1\]|\[#1\]:|\[#2\]:|\[#3\]:))", R"(\1)",
       seek_detail | may_continue},
      {kasan, R"(\bBUG: (KASAN: [\w -]+?) in \w)", R"(\1)", seek_detail},
      {kasan, R"(\bBUG: (KASAN: \S*))", R"(\1)", seek_detail},
      {kfence, R"(\bBUG: (?:(KFENCE: [\w -]+?) in \w|(KFENCE:)))", R"(\1\2)", seek_detail},
      {ubsan, R"(\b(UBSAN: [\w -]+? in )(?:\S*/)?([^\s:]+))", R"(\1\2)", seek_detail},
      {soft_lockup, R"(\bBUG: soft lockup)", "soft lockup", seek_detail},
      {hard_lockup, R"([Ww]atchdog detected hard LOCKUP|self-detected hard LOCKUP)", "hard lockup",
       seek_detail},
      {hung_task, R"(INFO: task .+:\d+ (?:is )?blocked (?:in I/O wait )?for more than)",
       "hung task", seek_detail},
      {rcu_stall, R"(INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall)", "RCU stall",
       seek_detail},
      {oom, R"([Oo]ut of memory[^:]*: Kill(?:ed)? process \d+ \((.*?)\))",
       R"(out of memory, killed \1)"},
      {oom, R"(Out of memory and no killable processes)", "out of memory"},
      {lockdep,
       R"((?:WARNING|\[ INFO): (possible [\w -]+ detected|inconsistent lock state|suspicious RCU usage|bad unlock balance)"
       R"(|held lock freed|lock held when returning|\S+-safe -> \S+-unsafe lock order|nested lock was not taken))",
       R"(lockdep: \1)", seek_detail},
      {lockdep, R"(WARNING: \S+ still has locks held)", "lockdep: locks still held", seek_detail},
      // barebox and OpenSBI have this line from the kernel, and it ends all three.
      {fatal, R"(^BUG: failure at (?:\S*/)?([^\s/:]+):\d+/(\w+)\(\)!)", R"(BUG at \1 in \2)"},
      {bug, R"([Kk]ernel BUG at (?:\S*/)?([^\s:]+))", R"(kernel BUG at \1)", seek_detail},
      {bug,
       R"(\bBUG: (sleeping function called from invalid context|scheduling while atomic|spinlock (?:lockup|bad magic|recursion|already unlocked|wrong \w+|cpu recursion)|Bad page \w+|workqueue lockup|KCSAN: \S+))",
       R"(BUG: \1)", seek_detail},
      {bug, R"((?:^|[\w.]: |\[ )BUG: ([^\]]+))", R"(BUG: \1)", seek_detail},
      {bug, R"(^BUG (\S+) \((?:Not t|T)ainted[^)]*\): (.*))", R"(BUG: \2 in slab \1)", seek_detail},
      {warning, R"(WARNING: (?:\[.*\] )?(?:\S*/)?([^\s:]+):\d+ at [A-Za-z_]\S*(?: \[\w+\])?, CPU#)",
       R"(WARNING at \1)", seek_detail},
      {warning,
       R"(WARNING: (?:CPU: \d+ PID: \d+ at|at) (?:\S*/)?([^\s:]+):\d+|WARNING: CPU: \d+ PID: \d+)",
       R"(WARNING at \1)", seek_detail},
      {allocation, R"((page allocation failure|vmalloc error|vmalloc: allocation failure)[:,])",
       R"(\1)", seek_detail},
      {interrupt, R"(irq \d+: nobody cared)", "irq N: nobody cared", seek_detail},
      {interrupt,
       R"((unexpected IRQ trap|No irq handler for vector|irq event \d+: bogus return value))",
       R"(\1)"},
  };
}

/// BUG() traps, and so goes on as an oops. The reports that merely say "BUG:" do not. A report has
/// one such second headline, and any other is the next report's.
bool continues_as_oops(FindingKind kind, std::string_view title, size_t taken_in) {
  return taken_in == 0 && (kind == FindingKind::oops || title.starts_with("kernel BUG"));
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

} // namespace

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
    function = KernelStack(FindingKind::hung_task, false)(message).value_or("");
}

Dialect linux_dialect() {
  return {
      .signs =
          {{Sign::kernel_banner, R"(^\W{0,8}(Linux version \d.*))"},
           {Sign::init, R"(^(?:Run \S+ as init process|Freeing unused kernel))"},
           {Sign::init_exec, R"(^Run \S+ as init process)"},
           {Sign::console_switch,
            R"((?:bootconsole|(console)) \[\w+\] (?:en|dis)abled|^earlycon: |tty\w+ at (?:MMIO|I/O))"},
           {Sign::log_command, R"(dmesg|/proc/version|/(?:proc|dev)/kmsg|journalctl|logread)"},
           {Sign::command_line, R"(Kernel command line:)"},
           {Sign::restart, R"(^(?:reboot: Restarting system|Restarting system\.$))"},
           {Sign::suspend, "^PM: suspend entry"},
           {Sign::resume, "^PM: suspend exit"},
           {Sign::kexec, R"(^(?:kexec_core: )?Starting new kernel)"},
           {Sign::power_down,
            R"(^(?:reboot: (?:Power down|System halted|Power off not available)|(?:Power down|System halted)\.?$))"}},
      .find_prefix = find_kernel_prefix,
      .reports = kernel_reports(),
      // An arm32 oops can dump this many lines of registers and memory before its stack.
      .detail_lines = 150,
      .excerpt_lines = limits::excerpt_lines,
      .last_line = R"(^---\[ end |^={40,}$|^Disabling IRQ #)",
      .read_stack = [](FindingKind kind) -> Dialect::StackReader {
        return KernelStack(kind, true);
      },
      .continues = continues_as_oops,
      .is_consequence = follows_kernel_report};
}

} // namespace bootfarm
