// A service starts only after its file system is mounted. Set the two patterns for your image.

Mobscr boot_order
  export event Mounted, Started;

  const mount = 'Mounted .*/data\b';
  const service = 'Starting .*gateway';

  event Mounted = console(mount);
  event Started = console(service);
END

Eventspec boot_order
  import event Mounted, Started;

  property boot_order = G(Started -> O Mounted);
END
