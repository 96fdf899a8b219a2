// An init that prints random numbers, and needs its timers in between.

#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

int main(void) {
  setlinebuf(stdout);
  uint64_t dice = 0;
  getrandom(&dice, sizeof dice, GRND_INSECURE);
  printf("dice: before %llx\n", (unsigned long long)dice);
  usleep(20000);
  getrandom(&dice, sizeof dice, GRND_INSECURE);
  usleep(20000);
  printf("dice: after %llx\n", (unsigned long long)dice);
  pause();
}
