#include "models/mechanism/states.hpp"

namespace bootfarm::mechanism {

ErrorType error_between(const State& golden, const State& state) {
  if (state.kind != golden.kind)
    return ErrorType::state_type;
  // Such a return also lands elsewhere, but that is the next state's.
  if (state.address == golden.address && state.return_address != golden.return_address)
    return ErrorType::return_address;
  if (state.address != golden.address)
    return ErrorType::state_type;
  // A fault may change what the code around a call does with registers, and then these are not
  // alike.
  if (state.width == golden.width && state.value != golden.value)
    return state.kind == trace_brets ? ErrorType::return_value : ErrorType::stack_data;
  if (state.stack_hash != golden.stack_hash || state.stack_size != golden.stack_size ||
      state.frame != golden.frame)
    return ErrorType::stack_data;
  return state.condition != golden.condition ? ErrorType::state_type : ErrorType::none;
}

FailureType failure_between(const RunEnd& golden, const RunEnd& ending) {
  if (ending.ran_away)
    return FailureType::timeout;
  if (ending.status != golden.status && ending.status != 0)
    return FailureType::abnormal_end;
  return ending.status != golden.status || ending.output != golden.output
             ? FailureType::wrong_output
             : FailureType::none;
}

bool ErrorFinder::has_golden() {
  if (ahead_.empty())
    ahead_ = golden_();
  return !ahead_.empty();
}

void ErrorFinder::add(States states) {
  for (size_t i = 0; error_.type == ErrorType::none && i < states.size(); ++i) {
    if (!has_golden()) {
      error_ = {ErrorType::state_type, count_ + i, states[i].address};
      break;
    }
    if (const ErrorType type = error_between(ahead_.front(), states[i]); type != ErrorType::none)
      error_ = {type, count_ + i, ahead_.front().address};
    ahead_ = ahead_.subspan(1);
  }
  count_ += states.size();
}

FirstError ErrorFinder::finish() {
  if (error_.type == ErrorType::none && has_golden())
    error_ = {ErrorType::state_type, count_, ahead_.front().address};
  return error_;
}

} // namespace bootfarm::mechanism
