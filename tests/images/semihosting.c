// Firmware for mps2-an385 that has no UART driver, and speaks through the debugger's interface.

static void say(const char* text) {
  register unsigned write_text __asm__("r0") = 4;
  register const char* argument __asm__("r1") = text;
  __asm__ volatile("bkpt 0xab" : "+r"(write_text) : "r"(argument) : "memory");
}

static volatile unsigned ticks;

static void tick(void) {
  ++ticks;
}

/// It sleeps through 1,000 ticks of a millisecond.
static void start(void) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SysTick's registers.
  volatile unsigned* const timer = (volatile unsigned*)0xe000e010;
  say("firmware: started\n");
  timer[1] = 25000 - 1;
  timer[0] = 7;
  while (ticks < 1000)
    __asm__ volatile("wfi");
  say("firmware: ready\n");
  for (;;)
    continue;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the top of the stack.
__attribute__((section(".vectors"))) void (*const vectors[])(void) = {(void (*)(void))0x20001000,
                                                                      start, [15] = tick};
