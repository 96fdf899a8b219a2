// Firmware for mps2-an385 that has no UART driver, and speaks through the debugger's interface.

static void say(const char* text) {
  register unsigned write_text __asm__("r0") = 4;
  register const char* argument __asm__("r1") = text;
  __asm__ volatile("bkpt 0xab" : "+r"(write_text) : "r"(argument) : "memory");
}

static void start(void) {
  say("firmware: started\n");
  say("firmware: ready\n");
  for (;;)
    continue;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the top of the stack.
__attribute__((section(".vectors"))) void (*const vectors[])(void) = {(void (*)(void))0x20001000,
                                                                      start};
