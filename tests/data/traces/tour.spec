// Sends each steering command to the demo in tour.log, and checks what the kernel makes of it.

Mobscr tour
  export event Step, Woke, Sampled, Overflowed, Taken, Given, NoMemory;
  export condition Asleep, Raised, Stopped, Held, Gone, Leaks;
  export task sleeper, reader;
  export interrupt timer;

  monobj task sleeper;
  monobj task reader;
  monobj queue samples;
  monobj mutex bus;
  monobj interrupt timer = 9;
  monobj mark step;
  monobj mark woke;

  event Step = marked(step);
  event Woke = marked(woke) when value(marked(woke)) == -7;
  event Sampled = sent(samples) when in_interrupt(timer);
  event Overflowed = overflowed(samples) when length(samples) == 2;
  event Taken = taken(bus) when holder(bus) == reader;
  event Given = given(bus);
  event NoMemory = allocation_failed;
  condition Asleep = is_blocked(sleeper);
  condition Raised = priority(sleeper) == 4;
  condition Stopped = is_suspended(reader);
  condition Held = awaited(reader) == samples;
  condition Gone = !exists(sleeper);
  condition Leaks = heap_used > 8000;
END

Eventspec tour
  import event Step, Woke, Sampled, Overflowed, Taken, Given, NoMemory;
  import condition Asleep, Raised, Stopped, Held, Gone, Leaks;
  import task sleeper, reader;
  import interrupt timer;

  value step = value(Step);

  on Step when step == 1 do interrupt(sleeper);
  on Step when step == 2 do set_priority(sleeper, 4);
  on Step when step == 3 do suspend(reader) until Step when step == 5;
  on Step when step == 6 do mask(timer) until Step when step == 8;
  on Step when step == 9 do delete(sleeper), suspend_scheduler(), resume_scheduler();

  property interrupted = G(Step && step == 1 -> Asleep && Woke within 5ms);
  property raised = G(Step && step == 2 -> Raised within 5ms);
  property suspended = G(Step && step == 4 -> Stopped) && F Overflowed;
  property resumed = G(Step && step == 5 -> Held within 5ms);
  property masked = G(Step && step == 7 -> !F[9ms] Sampled) && F(step == 8 && Sampled);
  property deleted = G(Step && step == 9 -> Gone within 5ms);
  property locked = G(Taken -> Given within 1ms);
  property heap = G !Leaks && F NoMemory;
END
