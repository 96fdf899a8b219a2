// Recognises what a compiler makes of each construct, after Durães and Madeira's G-SWFIT.

#include "models/mechanism/operators.hpp"

#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace bootfarm::mechanism {
namespace {

using Kind = Instruction::Kind;

// Programmers forget small things.
constexpr size_t largest_body = 5;
// How far a register is followed. It keeps a scan linear.
constexpr size_t horizon = 64;

class Scanner {
public:
  Scanner(const Code& code, const Function& function)
      : set_(code.instruction_set),
        name_(function.name),
        code_(set_->decode(
            std::string_view(code.bytes).substr(function.address - code.address, function.size),
            function.address)),
        entries_(code_.size() + 1),
        loop_depths_(code_.size() + 1) {
    for (size_t i = 0; i < code_.size(); ++i) {
      if (code_[i].slot && code_[i].kind != Kind::load)
        variables_[code_[i].slot_size].insert(*code_[i].slot);
      const auto to = target_of(i);
      if (!to)
        continue;
      entries_[*to].push_back(i);
      if (*to <= i) {
        ++loop_depths_[*to];
        --loop_depths_[i + 1];
      }
    }
    std::partial_sum(loop_depths_.begin(), loop_depths_.end(), loop_depths_.begin());
  }

  std::vector<Site> scan() {
    scan_statements();
    for (size_t i = 0; i < code_.size(); ++i) {
      if (code_[i].kind == Kind::call)
        scan_arguments(i);
      if (code_[i].kind == Kind::branch)
        scan_condition(i);
    }
    return std::move(sites_);
  }

private:
  /// Where a jump within the function goes.
  std::optional<size_t> target_of(size_t i) const {
    if (code_[i].kind != Kind::branch && code_[i].kind != Kind::jump)
      return std::nullopt;
    const auto found =
        std::ranges::lower_bound(code_, code_[i].target.value_or(0), {}, &Instruction::address);
    return found != code_.end() && found->address == code_[i].target
               ? std::optional<size_t>(found - code_.begin())
               : std::nullopt;
  }

  bool leaves_block(size_t i) const {
    return code_[i].kind == Kind::branch || code_[i].kind == Kind::jump ||
           code_[i].kind == Kind::ret;
  }

  bool is_store(size_t i) const {
    return code_[i].kind == Kind::store || code_[i].kind == Kind::store_constant;
  }

  Patch erased(size_t from, size_t to) const {
    return {code_[from].address, set_->nothing(code_[to - 1].end() - code_[from].address)};
  }

  void add(Operator kind, std::vector<Patch> patches) {
    sites_.push_back({kind, name_, std::move(patches)});
  }

  /// A call that the function goes on from, and whose result it does not read.
  bool is_call_statement(size_t call) const {
    uint64_t results = set_->result_registers();
    // Without optimisation, a nop stands where a function returns nothing.
    bool returns_nothing = false;
    size_t i = call + 1;
    for (size_t steps = 0; steps < horizon && i < code_.size(); ++steps) {
      const Instruction& next = code_[i];
      if (next.kind == Kind::call || (next.writes & ~next.reads & results) != 0)
        return true;
      if (next.kind == Kind::ret || (next.kind != Kind::nop && (next.reads & results) != 0))
        return next.kind == Kind::ret && returns_nothing;
      returns_nothing = returns_nothing || next.kind == Kind::nop;
      i = next.kind == Kind::jump ? target_of(i).value_or(code_.size()) : i + 1;
    }
    return false;
  }

  void scan_statements() {
    uint64_t parameters = set_->argument_registers();
    std::set<int64_t> assigned;
    std::vector<size_t> block;
    for (size_t i = 0; i < code_.size(); ++i) {
      const Instruction& one = code_[i];
      if (!entries_[i].empty() || leaves_block(i)) {
        scan_block(std::exchange(block, {}));
        parameters = 0;
      }
      const bool is_first = one.slot && is_store(i) && assigned.insert(*one.slot).second;
      const bool saves_parameter = is_first && (one.reads & parameters) != 0;
      const bool is_parameter = one.kind == Kind::move && (one.reads & parameters) != 0;
      parameters = one.kind == Kind::call ? 0
                   : is_parameter         ? parameters | one.writes
                                          : parameters & ~one.writes;
      if (one.kind == Kind::store_constant) {
        add(is_first && loop_depths_[i] == 0 ? Operator::omviv : Operator::omvav,
            {erased(i, i + 1)});
        add(Operator::owvav, {{one.address, set_->with_wrong_constant(one)}});
      } else if (one.kind == Kind::store && !saves_parameter) {
        add(Operator::omvae, {erased(i, i + 1)});
      } else if (one.kind == Kind::call && is_call_statement(i)) {
        add(Operator::omfc, {erased(i, i + 1)});
      } else {
        continue;
      }
      block.push_back(i);
    }
  }

  /// Two statements in a row, out of more.
  void scan_block(const std::vector<size_t>& statements) {
    for (size_t i = 0; statements.size() > 2 && i + 1 < statements.size(); i += 2)
      add(Operator::omlpa, {erased(statements[i], statements[i] + 1),
                            erased(statements[i + 1], statements[i + 1] + 1)});
  }

  /// Follows each argument back from its register to where it was read.
  void scan_arguments(size_t call) {
    uint64_t unclaimed = set_->argument_registers();
    uint64_t wanted = 0;
    for (size_t i = call; i > 0 && call - i < horizon && entries_[i].empty();) {
      const Instruction& one = code_[--i];
      if (leaves_block(i) || one.kind == Kind::call || one.kind == Kind::frame)
        break;
      const bool feeds = (one.writes & (wanted | unclaimed)) != 0;
      // A register that something else reads is that one's scratch.
      unclaimed &= ~(one.writes | one.reads);
      if (!feeds)
        continue;
      wanted &= ~one.writes;
      if (one.kind == Kind::move || one.kind == Kind::arithmetic)
        wanted |= one.reads;
      if (one.kind == Kind::arithmetic)
        add(Operator::owaep, {{one.address, set_->without_arithmetic(one)}});
      if (one.kind == Kind::load && one.slot)
        swap_variable(one, *one.slot);
    }
  }

  /// For its neighbour of the same size.
  void swap_variable(const Instruction& load, int64_t own) {
    const std::set<int64_t>& alike = variables_[load.slot_size];
    const auto above = alike.upper_bound(own);
    const auto below = alike.lower_bound(own);
    auto bytes = above != alike.end() ? set_->with_slot(load, *above) : std::nullopt;
    if (!bytes && below != alike.begin())
      bytes = set_->with_slot(load, *std::prev(below));
    if (bytes)
      add(Operator::owpfv, {{load.address, std::move(*bytes)}});
  }

  /// The branch that follows this one within one condition.
  std::optional<size_t> next_clause(size_t branch) const {
    for (size_t i = branch + 1; i < code_.size() && i - branch < horizon && entries_[i].empty();
         ++i) {
      if (code_[i].kind == Kind::branch)
        return i;
      if (leaves_block(i) || is_store(i) || (code_[i].kind == Kind::call && is_call_statement(i)))
        break;
    }
    return std::nullopt;
  }

  void scan_condition(size_t branch) {
    const auto to = target_of(branch);
    if (!to || clauses_.contains(branch))
      return;
    std::vector<size_t> chain{branch};
    while (const auto next = next_clause(chain.back()))
      clauses_.insert(chain.emplace_back(*next));
    // A loop's test stands at its end, so there a clause that fails falls through.
    const size_t last = chain.back();
    const auto end = target_of(last);
    const bool is_loop = end <= last;
    bool is_one_test = end.has_value();
    for (const size_t clause : chain) {
      const bool skips_rest = target_of(clause) == last + 1;
      if (!skips_rest && target_of(clause) != end)
        is_one_test = false;
      else if (clause != last && !code_[clause].is_partial)
        add(skips_rest != is_loop ? Operator::omloc : Operator::omlac,
            {erased(clause, clause + 1)});
    }
    // A test for equal floats may end by jumping over its own way out.
    const auto way_out =
        code_[branch].is_partial && end == last + 2 && code_[last + 1].kind == Kind::jump
            ? target_of(last + 1)
            : std::nullopt;
    if (way_out == to) {
      chain.push_back(last + 1);
      scan_if(chain, *to);
    } else if (end && !is_loop) {
      scan_if(is_one_test ? chain : std::vector{last}, *end);
    }
  }

  bool is_epilogue(size_t from) const {
    for (size_t i = from; i < code_.size() && i - from < horizon; ++i)
      if (code_[i].kind != Kind::frame && code_[i].kind != Kind::nop)
        return code_[i].kind == Kind::ret;
    return false;
  }

  /// Small, with no loop, and entered only from the test.
  bool is_small_body(size_t test, size_t from, size_t to) const {
    size_t statements = 0;
    if (to <= from || to - from > largest_body * horizon)
      return false;
    for (size_t i = from; i < to; ++i) {
      statements += is_store(i) || code_[i].kind == Kind::call ? 1 : 0;
      if (std::ranges::any_of(entries_[i],
                              [&](size_t source) { return source < test || source >= i; }))
        return false;
    }
    return statements <= largest_body;
  }

  void scan_if(const std::vector<size_t>& chain, size_t end) {
    const size_t body = chain.back() + 1;
    // The stack protector's test guards the function's last call.
    if (!is_small_body(chain.front(), body, end) ||
        (is_epilogue(end) && end == body + 1 && code_[body].kind == Kind::call))
      return;
    const auto past_else = code_[end - 1].kind == Kind::jump ? target_of(end - 1) : std::nullopt;
    const bool returns_value = is_epilogue(past_else.value_or(0)) && end > body + 1 &&
                               (code_[end - 2].writes & set_->result_registers()) != 0;
    const bool has_else = past_else > end && !returns_value && end > body + 1 &&
                          is_small_body(chain.front(), end, past_else.value_or(0));
    add(has_else ? Operator::omieb : Operator::omifs, {erased(chain.front(), end)});
    if (has_else)
      return;
    std::vector<Patch> tests;
    tests.reserve(chain.size());
    for (const size_t clause : chain)
      tests.push_back(erased(clause, clause + 1));
    add(Operator::omia, std::move(tests));
  }

  const InstructionSet* set_;
  std::string name_;
  std::vector<Instruction> code_;
  /// For each instruction, the jumps that lead there.
  std::vector<std::vector<size_t>> entries_;
  std::vector<int> loop_depths_;
  /// The slots that are stored to, by size.
  std::map<uint8_t, std::set<int64_t>> variables_;
  std::set<size_t> clauses_;
  std::vector<Site> sites_;
};

} // namespace

std::string Code::function_at(uint64_t where) const {
  const auto after = std::ranges::upper_bound(functions, where, {}, &Function::address);
  if (after != functions.begin() && where < after[-1].address + after[-1].size)
    return after[-1].name;
  return where == 0 ? "a library" : "start-up code";
}

std::vector<Site> find_sites(const Code& code, const Function& function) {
  return Scanner(code, function).scan();
}

} // namespace bootfarm::mechanism
