// Each job of a periodic task ends in time, counted from the moment at which it was due to run.

Mobscr deadline
  export event Released, Finished;

  monobj task periodic = "a";

  event Released = readied(periodic);
  event Finished = finished(periodic) || deleted(periodic);
END

Eventspec deadline
  import event Released, Finished;

  const deadline = 10ms;

  property deadline = G(Released -> Finished within deadline);
END
