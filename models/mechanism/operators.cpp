// Recognises what a compiler makes of each construct, after Durães and Madeira's G-SWFIT.

#include "models/mechanism/operators.hpp"
#include "models/mechanism/condition.hpp"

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
      : set_(function.instruction_set),
        name_(function.name),
        code_(code.decode(function)),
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
    is_plain_ = is_unoptimised();
    mark_saved_registers();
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

  void add(Operator kind, std::vector<Patch> patches, bool is_sure = true, Site::Shape shape = {}) {
    sites_.push_back(
        {kind, name_, std::move(patches), is_sure && is_plain_, {}, {}, std::move(shape)});
  }

  void add_if_encodable(Operator kind, const Instruction& one, std::optional<std::string> bytes) {
    if (bytes && *bytes != one.bytes)
      add(kind, {{one.address, std::move(*bytes)}});
  }

  /// An optimiser keeps variables in registers from block to block, and reshapes statements beyond
  /// recognition. Without one, each lives in the frame.
  bool is_unoptimised() const {
    size_t in_frame = 0;
    size_t carried = 0;
    uint64_t fresh = ~uint64_t{0};
    for (size_t i = 0; i < code_.size(); ++i) {
      if (!entries_[i].empty() ||
          (i > 0 && (leaves_block(i - 1) || code_[i - 1].kind == Kind::call)))
        fresh = set_->result_registers();
      in_frame += code_[i].slot ? 1 : 0;
      carried += code_[i].kind != Kind::frame && (code_[i].reads & ~fresh) != 0 ? 1 : 0;
      fresh |= code_[i].writes;
    }
    return 8 * in_frame >= code_.size() && 16 * carried <= code_.size();
  }

  /// A register that is stored before anything has written it is the caller's, and is only saved.
  void mark_saved_registers() {
    uint64_t own = set_->argument_registers() | set_->result_registers();
    for (Instruction& one : code_) {
      if (one.kind == Kind::store && one.slot && (one.stored & ~own) != 0)
        one.kind = Kind::frame;
      own |= one.writes;
    }
  }

  enum class Use : uint8_t { unused, unknown, used };

  /// Whether the function reads what a call gives, in an integer or a floating-point register.
  Use use_of_result(size_t call) const {
    uint64_t live = set_->result_registers();
    // Without optimisation, a nop stands where a function returns nothing.
    bool returns_nothing = false;
    size_t i = call + 1;
    for (size_t steps = 0; steps < horizon && i < code_.size(); ++steps) {
      const Instruction& next = code_[i];
      if (next.kind != Kind::nop && (next.reads & live) != 0)
        return Use::used;
      live &= ~next.writes;
      // The lowest is the integer's. A floating-point result is seldom passed on unmoved.
      const uint64_t integer = live & set_->result_registers() & -set_->result_registers();
      if (next.kind == Kind::call)
        return (integer & set_->argument_registers()) != 0 ? Use::unknown : Use::unused;
      if (live == 0 || next.kind == Kind::ret)
        return live == 0 || returns_nothing || integer == 0 ? Use::unused : Use::unknown;
      if (next.kind == Kind::branch && integer == 0)
        return Use::unused;
      returns_nothing = returns_nothing || next.kind == Kind::nop;
      i = next.kind == Kind::jump ? target_of(i).value_or(code_.size()) : i + 1;
    }
    // Nothing follows a call that never returns.
    return call + 1 == code_.size() ? Use::used : Use::unknown;
  }

  bool is_statement(size_t i) const {
    return is_store(i) || (code_[i].kind == Kind::call && use_of_result(i) != Use::used);
  }

  /// The instruction that has the constant which this one stores: itself, or one shortly before.
  std::optional<size_t> constant_of(size_t store) const {
    constexpr size_t reach = 6;
    if (code_[store].kind == Kind::store_constant)
      return store;
    for (size_t i = store; i > 0 && store - i < reach && entries_[i].empty() &&
                           !leaves_block(i - 1) && code_[i - 1].kind != Kind::call;
         --i)
      if ((code_[i - 1].writes & code_[store].stored) != 0)
        return code_[i - 1].kind == Kind::constant ? std::optional(i - 1) : std::nullopt;
    return std::nullopt;
  }

  /// Whether nothing but the store reads that constant, as far as its block shows.
  bool serves_only(size_t constant, size_t store) const {
    for (size_t i = constant + 1; constant != store && i < code_.size() && i - store + 1 != horizon;
         ++i) {
      if (i != store && (code_[i].reads & code_[constant].writes) != 0)
        return false;
      if ((code_[i].writes & code_[constant].writes) != 0)
        return true;
      if (code_[i].kind == Kind::ret)
        return is_plain_ || (code_[constant].writes & set_->result_registers()) == 0;
      if (leaves_block(i) || code_[i].kind == Kind::call)
        return is_plain_;
    }
    return true;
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
      const bool saves_parameter = is_first && (one.stored & parameters) != 0;
      const bool is_parameter = one.kind == Kind::move && (one.reads & parameters) != 0;
      parameters = one.kind == Kind::call ? 0
                   : is_parameter         ? parameters | one.writes
                                          : parameters & ~one.writes;
      if (!is_statement(i) || saves_parameter)
        continue;
      if (one.kind == Kind::call) {
        add(Operator::omfc, {erased(i, i + 1)}, use_of_result(i) == Use::unused);
      } else if (const auto constant = constant_of(i)) {
        add(is_first && loop_depths_[i] == 0 ? Operator::omviv : Operator::omvav,
            {erased(i, i + 1)});
        if (serves_only(*constant, i))
          add_if_encodable(Operator::owvav, code_[*constant],
                           set_->with_wrong_constant(code_[*constant]));
      } else {
        add(Operator::omvae, {erased(i, i + 1)});
      }
      if (one.kind != Kind::call || use_of_result(i) == Use::unused)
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
        add_if_encodable(Operator::owaep, one, set_->without_arithmetic(one));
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
    add_if_encodable(Operator::owpfv, load, bytes);
  }

  /// This branch, and those that follow it with no statement and no other way in between.
  std::vector<Branch> chain_from(size_t first) const {
    constexpr size_t longest_chain = 32;
    std::vector<Branch> chain{{first, target_of(first).value(), first + 1}};
    for (size_t i = first + 1;
         i < code_.size() && i - chain.back().fallen < horizon && chain.size() < longest_chain;
         ++i) {
      const auto is_foreign = [&](size_t source) {
        return i != chain.back().fallen || source < first || source >= i;
      };
      if (std::ranges::any_of(entries_[i], is_foreign) || is_store(i) ||
          (code_[i].kind == Kind::call && use_of_result(i) == Use::unused))
        break;
      if (const auto to = code_[i].kind == Kind::branch ? target_of(i) : std::nullopt)
        chain.push_back({chain.back().fallen, *to, i + 1});
      else if (leaves_block(i))
        break;
    }
    return chain;
  }

  void scan_condition(size_t first) {
    if (!target_of(first) || first < scanned_to_)
      return;
    const auto chain = chain_from(first);
    const Condition condition = read_condition(chain);
    const size_t after = chain.back().fallen;
    const bool ends_in_jump = after < code_.size() && code_[after].kind == Kind::jump;
    if (condition.clauses.size() < chain.size() && ends_in_jump) {
      scanned_to_ = after;
      // A test for equal floats may end by jumping over its own way out. All else is a `switch`.
      if (code_[first].is_partial && chain.size() == 2 && chain[1].taken == after + 1 &&
          target_of(after) == chain[0].taken)
        scan_if({first, after - 1, after}, chain[0].taken, {{code_[after - 1].address}});
      return;
    }
    std::vector<size_t> branches;
    Site::Shape shape;
    for (size_t i = 0; i < condition.clauses.size(); ++i)
      if (const Instruction& one = code_[branches.emplace_back(chain[i].fallen - 1)];
          !one.is_partial)
        shape.branches.push_back(one.address);
    scanned_to_ = branches.back() + 1;
    for (size_t i = 0; i + 1 < branches.size(); ++i) {
      if (code_[branches[i]].is_partial)
        continue;
      // Behind a test for equality, an optimiser may use that register in place of the constant.
      const bool lends_register =
          !is_plain_ && std::any_of(branches.begin() + static_cast<ptrdiff_t>(i) + 1,
                                    branches.end(), [&](size_t later) {
                                      return (code_[later].reads & code_[branches[i]].reads) != 0;
                                    });
      if (condition.clauses[i] && !lends_register && (i == 0 || !code_[branches[i - 1]].is_partial))
        add(condition.clauses[i] == Joint::by_and ? Operator::omlac : Operator::omloc,
            {erased(branches[i], branches[i] + 1)}, true, shape);
      ++shape.clause;
    }
    scan_if(branches, chain[branches.size() - 1].taken, shape);
  }

  bool is_epilogue(size_t from) const {
    // Arm and RISC-V move the result into its register there.
    from += from < code_.size() && code_[from].kind == Kind::move ? 1 : 0;
    for (size_t i = from; i < code_.size() && i - from < horizon; ++i)
      if (code_[i].kind != Kind::frame && code_[i].kind != Kind::nop)
        return code_[i].kind == Kind::ret;
    return false;
  }

  /// How many statements it has, if it is small, has no loop, and is entered only from the test.
  std::optional<size_t> small_body(size_t test, size_t from, size_t to) const {
    size_t statements = 0;
    if (to <= from || to - from > largest_body * horizon)
      return std::nullopt;
    for (size_t i = from; i < to; ++i) {
      statements += is_statement(i) ? 1 : 0;
      if (code_[i].kind == Kind::data || (code_[i].kind == Kind::jump && !code_[i].target) ||
          std::ranges::any_of(entries_[i],
                              [&](size_t source) { return source < test || source >= i; }))
        return std::nullopt;
    }
    return statements <= largest_body ? std::optional(statements) : std::nullopt;
  }

  void scan_if(const std::vector<size_t>& chain, size_t end, Site::Shape shape) {
    const size_t body = chain.back() + 1;
    const auto statements = small_body(chain.front(), body, end);
    // The stack protector's test guards the function's last call.
    if (!statements || (is_epilogue(end) && end == body + 1 && code_[body].kind == Kind::call))
      return;
    const auto past_else = code_[end - 1].kind == Kind::jump ? target_of(end - 1) : std::nullopt;
    const bool returns_value =
        past_else && is_epilogue(*past_else) && end > body + 1 &&
        (code_[end - 2].writes & (set_->result_registers() | code_[*past_else].reads)) != 0;
    const bool has_else = past_else > end && !returns_value && statements > 0U &&
                          small_body(chain.front(), end, past_else.value_or(0)) > 0U;
    // With no statement in it, the body may be an arm of a ?: or the way to a `case`. One that ends
    // in a jump may be a loop's, or have a long `else`.
    const bool is_sure = statements > 0U && (!past_else || has_else);
    // The jump past an `else` has the line of what follows that.
    for (size_t i = body; i < end - (has_else ? 1 : 0); ++i)
      shape.body.push_back(code_[i].address);
    add(has_else ? Operator::omieb : Operator::omifs, {erased(chain.front(), end)}, is_sure, shape);
    if (has_else)
      return;
    std::vector<Patch> tests;
    tests.reserve(chain.size());
    for (const size_t clause : chain)
      tests.push_back(erased(clause, clause + 1));
    add(Operator::omia, std::move(tests), is_sure, std::move(shape));
  }

  const InstructionSet* set_;
  std::string name_;
  std::vector<Instruction> code_;
  /// For each instruction, the jumps that lead there.
  std::vector<std::vector<size_t>> entries_;
  std::vector<int> loop_depths_;
  /// The slots that are stored to, by size.
  std::map<uint8_t, std::set<int64_t>> variables_;
  /// The branches before this place belong to a condition that has been scanned.
  size_t scanned_to_ = 0;
  bool is_plain_ = true;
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
