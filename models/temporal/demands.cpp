#include "models/temporal/demands.hpp"

#include <algorithm>

#include "models/errors.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

[[noreturn]] void refuse_deadline() {
  throw InputError(
      "`within` must stand alone or after `->`, and neither side may speak of later steps; write "
      "it as in G(request -> reply within 5ms)");
}

/// Walks down a formula with the condition under which each part has to hold at a step.
class DemandWalk {
public:
  explicit DemandWalk(Terms& terms)
      : terms_(&terms), first_(terms.negate(terms.make(Op::previous, Terms::truth))) {}

  Demands run(TermId formula) {
    const Rewritten whole = walk(formula, first_);
    result_.untimed = whole.untimed;
    result_.at_end = whole.at_end;
    return std::move(result_);
  }

private:
  struct Rewritten {
    TermId untimed = 0;
    TermId at_end = 0;
  };

  bool is_known_now(TermId id) const { return !terms_->looks_ahead(id); }

  bool has_deadline(TermId id) const {
    return !is_known_now(id) && std::ranges::any_of(terms_->below({id}), [&](TermId part) {
      return (*terms_)[part].is_bounded() && terms_->looks_ahead(part);
    });
  }

  Rewritten unchanged(TermId id) const {
    if (has_deadline(id))
      refuse_deadline();
    return {id, id};
  }

  Rewritten rebuild(Op op, Rewritten left, Rewritten right = {0, 0}) {
    return {terms_->make(op, left.untimed, right.untimed),
            terms_->make(op, left.at_end, right.at_end)};
  }

  TermId ever_after(TermId when) { return when == first_ ? Terms::truth : terms_->once(when); }

  Rewritten walk(TermId id, TermId when) {
    // Definitions can name one subformula exponentially often.
    if (++visits_ > limits::terms)
      throw InputError("the formula is too large with its definitions written out; split it");
    const Term term = (*terms_)[id];
    if (term.op == Op::implication)
      return implication(term.left, term.right, when);
    if (term.op == Op::conjunction)
      return rebuild(term.op, walk(term.left, when), walk(term.right, when));
    if (is_known_now(id))
      return {id, id};
    if (term.is_bounded())
      return bounded(term, when);
    switch (term.op) {
      case Op::disjunction:
        if (is_known_now(term.left) == is_known_now(term.right))
          return unchanged(id);
        return is_known_now(term.left) ? implication(terms_->negate(term.left), term.right, when)
                                       : implication(terms_->negate(term.right), term.left, when);
      case Op::negation:
        return negation(id, when);
      case Op::always:
        return rebuild(term.op, walk(term.left, ever_after(when)));
      case Op::next:
        return rebuild(term.op, walk(term.left, terms_->make(Op::previous, when)));
      case Op::until:
      case Op::weak_until: {
        if (!is_known_now(term.right))
          return unchanged(id);
        const TermId not_yet = terms_->negate(term.right);
        return rebuild(
            term.op, walk(term.left, terms_->make(Op::since, not_yet, terms_->both(when, not_yet))),
            {term.right, term.right});
      }
      default:
        return unchanged(id);
    }
  }

  Rewritten negation(TermId id, TermId when) {
    const Term inner = (*terms_)[(*terms_)[id].left];
    if (!inner.is_bounded() || (inner.op != Op::eventually && inner.op != Op::always))
      return unchanged(id);
    return bounded({inner.op == Op::always ? Op::eventually : Op::always,
                    terms_->negate(inner.left), 0, inner.number},
                   when);
  }

  Rewritten implication(TermId premise, TermId conclusion, TermId when) {
    if (!is_known_now(premise) && has_deadline(conclusion))
      refuse_deadline();
    const TermId then = trigger_of(premise, when);
    const size_t outer = result_.triggers.size();
    const Rewritten result = rebuild(Op::implication, unchanged(premise), walk(conclusion, then));
    if (result_.triggers.size() == outer && then != when)
      result_.triggers.push_back(then);
    return result;
  }

  /// Holds once as much of the premise has come true as a finite trace can show.
  TermId trigger_of(TermId premise, TermId when) {
    const Term term = (*terms_)[premise];
    if (is_known_now(premise))
      return terms_->both(when, premise);
    if (++visits_ > limits::terms)
      return when;
    if (term.op == Op::eventually)
      return trigger_of(term.left, terms_->once(when));
    if (term.op != Op::conjunction)
      return when;
    return is_known_now(term.right) ? trigger_of(term.left, trigger_of(term.right, when))
                                    : trigger_of(term.right, trigger_of(term.left, when));
  }

  Rewritten bounded(const Term& term, TermId when) {
    if (term.op == Op::since || !is_known_now(term.left) || !is_known_now(term.right))
      refuse_deadline();
    if (term.op == Op::always) {
      const TermId over = when == first_
                              ? terms_->make(Op::less, terms_->leaf(Op::constant, term.number),
                                             terms_->leaf(Op::age))
                              : terms_->negate(terms_->once(when, term.number));
      terms_->set_label(when == first_ ? over : terms_->negate(over),
                        when == first_ ? "time is up" : "in time");
      const TermId result = terms_->make(Op::weak_until, term.left, over);
      return {result, result};
    }
    const TermId meanwhile = term.op == Op::until ? term.left : Terms::truth;
    const TermId goal = term.op == Op::until ? term.right : term.left;
    result_.deadlines.push_back({when == first_ ? Terms::falsity : when, goal,
                                 Duration(static_cast<int64_t>(term.number)), when == first_});
    return {terms_->make(Op::until, meanwhile, goal),
            terms_->make(Op::weak_until, meanwhile, goal)};
  }

  Terms* terms_;
  TermId first_;
  Demands result_;
  size_t visits_ = 0;
};

} // namespace

Demands find_demands(Terms& terms, TermId formula) {
  return DemandWalk(terms).run(formula);
}

} // namespace bootfarm
