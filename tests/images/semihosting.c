// Firmware for mps2-an385 that has no UART driver, and speaks through the debugger's interface.

/// Call 4 prints the text at r1.
__attribute__((naked)) static void say(__attribute__((unused)) const char* text) {
  __asm__("mov r1, r0; movs r0, #4; bkpt 0xab; bx lr");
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
