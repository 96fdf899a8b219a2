#include "parsers/signature.hpp"

#include <array>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

std::string normalise(std::string_view message) {
  struct Rewrite {
    Pattern pattern;
    std::string_view with;
  };
  static const std::array rewrites{
      Rewrite{
          Pattern(R"(\+0x[0-9a-f]+/0x[0-9a-f]+(?:\(\))?|\.(?:constprop|isra|part|cold)(?:\.\d+)?)"),
          ""},
      // It tells how init died, so it is kept from the rules below.
      Rewrite{Pattern(R"(exitcode=0x0*([0-9a-f]+))"), R"(exitcode_0x\1)"},
      Rewrite{
          Pattern(
              R"((?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b)"),
          "ID"},
      Rewrite{Pattern(R"((?i)\b0x[0-9a-f]+\b|\b[0-9a-f]{8,}\b)"), "ADDR"},
      Rewrite{Pattern(R"((?i)\b(?:(cpu|pid)#?|u)?\d+(?:\.\d+)*([mun]?s|min|[kmg]i?b?|h)?\b)"),
              R"(\1N\2)"},
      Rewrite{Pattern("exitcode_0x"), "exitcode=0x"},
      Rewrite{Pattern(R"(\s+)"), " "},
  };
  std::string text(clip(message, 2 * limits::signature_bytes));
  for (const auto& [pattern, with] : rewrites)
    text = pattern.replace(std::move(text), with);
  return std::string(clip(trim(text), limits::signature_bytes));
}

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

} // namespace bootfarm
