// A task that is ready gets to run. The idle task, at priority 0, may wait for ever.

Mobscr starvation
  export condition Wants;

  condition Wants(task t) = is_ready(t) && priority(t) > 0;
END

Eventspec starvation
  import condition Wants;

  const longest_wait = 100ms;

  property starvation = for each task t: G(Wants(t) -> !Wants(t) within longest_wait);
END
