// While a task waits for a lock, no task of a lower priority runs in the holder's place for long.
// A semaphore counts as held by the task that emptied it.

Mobscr priority_inversion
  export condition Waits, Inverted;

  condition Waits(task t) = defined(holder(awaited(t)));
  condition Inverted(task t) =
      is_ready(holder(awaited(t))) && priority(current) < priority(t);
END

Eventspec priority_inversion
  import condition Waits, Inverted;

  const longest_inversion = 1ms;

  property priority_inversion =
      for each task t: G(Waits(t) -> !Inverted(t) within longest_inversion);
END
