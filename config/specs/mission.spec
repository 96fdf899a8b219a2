// Once task a has begun a job, it is not preempted and b does not rise above it, until the job
// ends. If that breaks, b is suspended for the rest of the job.
// After Zhang, Shu and Dong, "A runtime verification method for embedded operating system", 2014.

Mobscr mission
  export task b;
  export event Start_a, Block_a, End_a;
  export condition Priority;

  monobj task a;
  monobj task b;

  event Start_a = started(a);
  event Block_a = preempted(a);
  event End_a = finished(a);
  // Also true while there is no b.
  condition Priority = !(priority(b) > priority(a));
END

Eventspec mission
  import task b;
  import event Start_a, Block_a, End_a;
  import condition Priority;

  condition SM = Start_a;
  condition KO = (!Block_a && Priority) U End_a;

  // A periodic task may be in the middle of a job when the run ends.
  ongoing property mission = G(SM -> KO);

  on violation(mission) do suspend(b) until End_a;
END
