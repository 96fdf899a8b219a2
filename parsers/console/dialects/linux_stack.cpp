#include <utility>

#include "parsers/console/dialects/linux.hpp"

namespace bootfarm {
namespace {

bool is_machinery(std::string_view function) {
  static const Pattern machinery(
      // Reporting and checking.
      R"(^_*(?:dump_|show_(?:regs|stack|trace|mem|data|opcodes|backtrace)|die_body|unwind_|walk_stack|print_|warn|report_bug|report_bad_irq|bug_handler|die\b|v?panic|spin_(?:dump|bug))"
      R"(|(?:ub|ka|a|hwa|kc)san_|kfence_|check_memory_region|might_|cant_sleep|lockdep_|debug_(?:print_)?object|fortify_|usercopy_|check_(?:heap_)?object)"
      R"(|refcount_|list_(?:add|del)\w*_valid|sysfs_(?:warn_dup|create_)|kobject_(?:add|put|get)|bad_page|slab_err|object_err|free_debug_|check_(?:preemption_disabled|bytes))"
      // Scheduling, waiting and locking.
      R"(|switch_to|(?:io_|preempt_)?schedule|sched_show|context_switch|cond_resched|finish_task_switch)"
      R"(|(?:do_)?raw_(?:spin|read|write)_|(?:native_|pv_)?(?:queued|arch)_(?:spin|read|write)|rt_spin_|(?:rt_)?mutex_(?:lock|unlock|trylock|spin)|osq_lock|rwsem_|down(?:_|$)|up_(?:read|write)|(?:do_)?wait_for_|lock_(?:acquire|release))"
      R"(|msleep|usleep_range|(?:const_u|u|n|timer_|loop_)?delay|arch_counter_|ktime_get|read_tsc|flush_work|cancel_work|synchronize_)"
      // Copying, formatting and allocating.
      R"(|(?:pi_|arch_)?(?:mem|str)n?(?:cpy|set|move|cmp|len|chr|cat|lcpy|lcat|scpy|casecmp|str)|sized_strscpy|(?:arch_|arm_)?copy_(?:from|to)_user|rep_movs|mmio(?:cpy|set)|io(?:read|write)(?:8|16|32)|(?:read|write)[bwlq]$|regmap_|read_current_timer)"
      R"(|(?:string(?:_nocheck)?|pointer|number|hex_string|widen_string|v?s(?:c?n)?printf|kv?asprintf\w*|v?printk\w*|dev_v?printk\w*|dev_(?:err|warn|info|notice)|seq_v?printf)$|sysfs_emit|devm_k|kobject_set_name|dev_set_name|va_format|(?:mac_address|ip\w*_addr|symbol|resource|restricted_pointer|device_node)_string|netdev_(?:printk|err|warn|info)|console_(?:flush|unlock|emit)|prepare_alloc_pages)"
      R"(|(?:kv?|v)(?:[mz]alloc|free|realloc|strdup|memdup)(?:$|_(?:node|trace|large|noprof|track|sensitive|array|order|cache|const))|kmem_cache_|_?slab_(?:alloc|free|pre)|(?:alloc|free|get_free)_(?:frozen_)?pages|folio_alloc|(?:new|allocate)_slab|should_fail)"
      // Entering the kernel, interrupts and idling.
      R"(|watchdog_|hrtimer_|run_hrtimer|rcu_(?:dump|sched_clock|check|pending|gp_)|nmi_|tick_|arch_timer|riscv_(?:timer|intc))"
      R"(|(?:generic_)?handle_(?:(?:\w*(?:percpu|fasteoi|level|edge|simple|domain|arch|riscv)\w*_)?irq|exception|bug|overflow|int$)|gic_|(?:do|call_on)_(?:irq|IRQ|interrupt)|call_with_stack|irq_|(?:asm_)?(?:sysvec|exc)_|\w*apic_timer_interrupt|common_interrupt)"
      R"(|el1h?_|exit_to_|irqentry_|(?:do_|handle_)softirq|call_on_irq|ret_from_|do_trap|except_vec|page_fault|no_context|bad_area|do_(?:page|kernel|translation|mem)_(?:fault|abort)|kthread$))");
  return machinery.matches(function);
}

/// A tick finds a lockup, and so lies on top of its stack.
bool is_tick(std::string_view function) {
  static const Pattern tick(
      R"(^_*(?:update_process_times|rcu_sched_clock_irq|rcu_check_callbacks|watchdog_timer_fn|hrtimer_interrupt|tick_(?:sched|nohz|handle|periodic))"
      R"(|watchdog_overflow_callback|nmi_cpu_backtrace|(?:do_)?handle_IPI|ipi_handler))");
  return tick.matches(function);
}

/// The frames below this line are those of the code that was interrupted.
bool leaves_interrupt(std::string_view message) {
  static const Pattern boundary(
      R"(</IRQ>|</NMI>|<EOI>|^RIP: |^pc : |^PC is at |^Exception stack|^--- interrupt|^epc +: |^Task dump|^task:|backtrace for cpu)"
      R"(|\b_*(?:el1h_64_irq|el1_irq|irq_svc|except_vec_vi\w*|handle_int|ret_from_exception|handle_exception|decrementer_common\w*|(?:asm_sysvec_)?apic_timer_interrupt)\+)");
  return boundary.matches(message);
}

} // namespace

/// Only a line that is a frame counts, since other messages name functions too.
std::string_view KernelStack::function_in(std::string_view message) {
  static const Pattern frame(
      // A label of the program counter or the return address, addresses, or Arm's "callee from".
      R"(^\s*(?:(?:[ER]?IP|pc|lr|epc|ra|ERA) *: *(?:[0-9a-f]{4}:|[0-9a-f]{8,16} )?|(?:PC|LR|EIP) is at |NIP |LR |\S+ from )?)"
      R"((?:\[<?\w+>?\] +)*\(?\.?([A-Za-z_]\w*)[\w.]*(?:\+0x[0-9a-f]+/0x[0-9a-f]+| \(\S+:\d+\)))");
  static const Pattern old_arm_frame(R"(\) from \[<\w+>\] \(([A-Za-z_]\w*)[\w.]*\+0x)");
  static const Pattern in_headline(R"((?:WARNING: .*:\d+ (?:at )?|BUG: K.* in )([A-Za-z_]\w*))");
  static const Pattern lock_site(R"((?:, at: (?:\[<\w+>\] )?)([A-Za-z_]\w*)[\w.]*\+0x)");
  static const Pattern handler(
      R"(^\[<.*>\] +\(?([A-Za-z_]\w*)[\w.]*(?:\+\S+)?\)?(?: \[\w+\])?(?: threaded .*)?$)");
  const auto group = [&](const Pattern& pattern) {
    const auto found = pattern.groups(message);
    return found.empty() ? std::string_view() : found[1];
  };
  if (std::exchange(is_headline_, false))
    return group(in_headline);
  if (kind_ == FindingKind::interrupt)
    return is_in_aside_ ? group(handler) : "";
  if (const auto site = kind_ == FindingKind::lockdep ? group(lock_site) : ""; !site.empty())
    return site;
  if (is_in_aside_ || message.ends_with("(unreliable)"))
    return {};
  const auto function = group(frame);
  return function.empty() ? group(old_arm_frame) : function;
}

std::optional<std::string> KernelStack::operator()(std::string_view message) {
  static const Pattern aside(R"(^(?:Preemption disabled at|handlers):)");
  static const Pattern in_module(R"(\+0x\w+/0x\w+ \[\w+\])");
  static const Pattern own_stack(R"((?i)^CPU: \d|^Call trace|^Backtrace)");
  is_in_aside_ = aside.matches(message) || (is_in_aside_ && !own_stack.matches(message));
  is_in_tick_ = is_in_tick_ && !leaves_interrupt(message);
  const std::string_view function = function_in(message);
  is_in_tick_ = is_in_tick_ || is_tick(function);
  if (function.empty() || is_in_tick_ ||
      (kind_ != FindingKind::interrupt && !in_module.matches(message) && is_machinery(function)))
    return std::nullopt;
  return std::string(function);
}

} // namespace bootfarm
