#include "parsers/console/headlines.hpp"

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

using Sequel = Headline::Sequel;

struct Form {
  FindingKind kind;
  const char* pattern;
  /// `\1` and so on stand for the pattern's groups.
  const char* title;
  Sequel sequel = Sequel::function;
  bool may_continue = false;
};

// The first that matches wins, so the particular stand before the general.
constexpr std::array forms{
    Form{FindingKind::panic, R"(---\[ end Kernel panic - not syncing: (.*?)(?: \]---)?$)", R"(\1)",
         Sequel::nothing, true},
    Form{FindingKind::panic, R"(Kernel panic - not syncing: (.+))", R"(\1)", Sequel::nothing},
    Form{FindingKind::panic, R"(Kernel panic - n|^Kernel panic(?: -|:|\s*$))", "Kernel panic",
         Sequel::nothing},

    Form{FindingKind::oops,
         R"((?:Unable to handle|\bBUG:(?: unable to handle)?) kernel NULL pointer dereference)",
         "NULL pointer dereference"},
    Form{FindingKind::oops, R"(Unable to handle kernel ([a-z -]+?)(?: at virtual|$))",
         R"(bad kernel \1)"},
    Form{FindingKind::oops, R"(\bBUG: unable to handle (?:page fault|kernel paging request))",
         "bad kernel paging request"},
    Form{
        FindingKind::oops,
        R"(^(?:Unhandled (?:fault|prefetch abort): [^(]+\(0x|SError Interrupt on CPU|Insufficient stack space to handle))",
        "unhandled exception"},
    Form{FindingKind::oops, R"(Internal error: ([A-Za-z -]+).*\[#\d+\])", R"(\1)", Sequel::function,
         true},
    Form{
        FindingKind::oops,
        R"((general protection fault|invalid opcode|divide error|double fault|stack segment)[:,].*\[#\d+\])",
        R"(\1)", Sequel::function, true},
    Form{FindingKind::oops,
         R"(Oops[ :\[].*#\d+\]|Kernel BUG\b.*\[#\d+\]|^Oops: [0-9a-f]+\b|Internal error: Oops)",
         "Oops", Sequel::function, true},

    Form{FindingKind::kasan, R"(\bBUG: (KASAN: [\w -]+? in [\w.]+))", R"(\1)", Sequel::nothing},
    Form{FindingKind::kasan, R"(\bBUG: (KASAN: \S*))", R"(\1)"},
    Form{FindingKind::kfence, R"(\bBUG: (KFENCE: [\w -]+? in [\w.]+|KFENCE:))", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::ubsan, R"(\b(UBSAN: [\w -]+? in )(?:\S*/)?([^\s:]+))", R"(\1\2)"},
    Form{FindingKind::soft_lockup, R"(\bBUG: soft lockup)", "soft lockup"},
    Form{FindingKind::hard_lockup, R"([Ww]atchdog detected hard LOCKUP)", "hard lockup",
         Sequel::nothing},
    Form{FindingKind::hung_task,
         R"(INFO: task .+:\d+ (?:is )?blocked (?:in I/O wait )?for more than)", "hung task"},
    Form{FindingKind::rcu_stall, R"(INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall)",
         "RCU stall", Sequel::nothing},
    Form{FindingKind::oom, R"([Oo]ut of memory[^:]*: Kill(?:ed)? process \d+ \((.*?)\))",
         R"(out of memory, killed \1)", Sequel::nothing},
    Form{FindingKind::oom, R"(Out of memory and no killable processes)", "out of memory",
         Sequel::nothing},
    Form{
        FindingKind::lockdep,
        R"((?:WARNING|\[ INFO): (possible [\w -]+ detected|inconsistent lock state|suspicious RCU usage|bad unlock balance)"
        R"(|held lock freed|lock held when returning|\S+-safe -> \S+-unsafe lock order|nested lock was not taken))",
        R"(lockdep: \1)"},
    Form{FindingKind::lockdep, R"(WARNING: \S+ still has locks held)", "lockdep: locks still held"},

    Form{FindingKind::bug, R"([Kk]ernel BUG at (?:\S*/)?([^\s:]+))", R"(kernel BUG at \1)"},
    Form{
        FindingKind::bug,
        R"(\bBUG: (sleeping function called from invalid context|scheduling while atomic|spinlock (?:lockup|bad magic|recursion|already unlocked|wrong \w+|cpu recursion)|Bad page \w+|workqueue lockup|KCSAN: \S+))",
        R"(BUG: \1)"},
    Form{FindingKind::bug, R"((?:^|[\w.]: |\[ )BUG: ([^\]]+))", R"(BUG: \1)"},
    Form{FindingKind::bug, R"(^BUG (\S+) \((?:Not t|T)ainted[^)]*\): (.*))",
         R"(BUG: \2 in slab \1)"},
    Form{FindingKind::warning,
         R"(WARNING: (?:CPU: \d+ PID: \d+ )?at (?:\S*/)?([^\s:]+):\d+ ([A-Za-z_]\w*))",
         R"(WARNING at \1 in \2)", Sequel::nothing},
    Form{FindingKind::warning,
         R"(WARNING: (?:\[.*\] )?(?:\S*/)?([^\s:]+):\d+ at ([A-Za-z_]\w*)\S*(?: \[\w+\])?, CPU#)",
         R"(WARNING at \1 in \2)", Sequel::nothing},
    Form{
        FindingKind::warning,
        R"(WARNING: (?:CPU: \d+ PID: \d+ at|at) (?:\S*/)?([^\s:]+):\d+|WARNING: CPU: \d+ PID: \d+)",
        R"(WARNING at \1)"},

    Form{
        FindingKind::unit_failed,
        R"(\[FAILED\] Failed to (?:start|mount|listen on|activate swap|activate|set up automount|set up) (.+?)\.?\s*$)",
        R"(\1)", Sequel::unit},
    Form{FindingKind::unit_failed, R"(systemd\[1\]: (\S+): Failed with result)", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::unit_failed,
         R"(\[ TIME \] Timed out (?:waiting for device|starting|mounting) (.+?)\.?\s*$)", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::unit_failed, R"(\[!!!!!!\] (Failed to .+?)\.?\s*$)", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::dependency_failed,
         R"((?:\[DEPEND\]|systemd\[1\]:) Dependency failed for (.+?)\.?\s*$)", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::ordering_cycle, R"(Job (\S+)/\w+ deleted to break ordering cycle)", R"(\1)",
         Sequel::nothing},
    Form{FindingKind::ordering_cycle, R"(\[ SKIP \] Ordering cycle found, skipping (.+?)\.?\s*$)",
         R"(\1)", Sequel::nothing},
    Form{
        FindingKind::emergency,
        R"((?:You are in|Welcome to|Entering) emergency mode|Reached target (?:emergency\.target|Emergency Mode))",
        "emergency.target", Sequel::nothing},
};

const std::vector<Pattern>& compiled() {
  static const auto patterns = [] {
    std::vector<Pattern> result;
    result.reserve(forms.size());
    for (const Form& form : forms)
      result.emplace_back(form.pattern);
    return result;
  }();
  return patterns;
}

/// A unit's name is kept as it is: getty@tty1 and getty@tty2 are different units.
std::string unit_title(FindingKind kind, std::string_view unit) {
  // Newer systemd prints "name.service - Description".
  static const Pattern description(R"(^(\S+\.[a-z]+) - .*)");
  std::string name = description.replace(std::string(unit), R"(\1)");
  if (kind == FindingKind::dependency_failed)
    return "dependency failed: " + name;
  if (kind == FindingKind::ordering_cycle)
    return "ordering cycle: " + name;
  return (kind == FindingKind::emergency ? "emergency mode: " : "unit failed: ") + name;
}

} // namespace

std::optional<Headline> read_headline(const Line& line) {
  // The line may have been suspect for another reason.
  static const Pattern any = Pattern::any_of(headline_patterns());
  if (line.finished() && !any.matches(line.text) && !any.matches(line.text.substr(line.restart)))
    return std::nullopt;
  for (size_t i = 0; i < forms.size(); ++i) {
    const Form& form = forms.at(i);
    const auto span = line.find(compiled()[i]);
    if (!span)
      continue;
    const std::string matched(line.text.substr(span->begin, span->end - span->begin));
    const std::string title = compiled()[i].replace(matched, form.title);
    return Headline{
        form.kind,
        form.kind >= FindingKind::unit_failed ? unit_title(form.kind, title) : normalise(title),
        form.sequel,
        form.may_continue,
        &compiled()[i],
        *span};
  }
  return std::nullopt;
}

std::vector<std::string> headline_patterns() {
  std::vector<std::string> result;
  result.reserve(forms.size());
  for (const Form& form : forms)
    result.emplace_back(form.pattern);
  return result;
}

} // namespace bootfarm
