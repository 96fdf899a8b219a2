// Prints all that differs between two runs. With an argument, it also does what cannot be pinned.

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

int main(int argc, char** argv) {
  long dice[2] = {0};
  struct timeval now;
  struct stat status;
  char text[64] = "";
  getrandom(&dice[0], sizeof *dice, 0);
  fread(&dice[1], sizeof *dice, 1, fopen("/dev/urandom", "r"));
  gettimeofday(&now, NULL);
  stat("program", &status);
  printf("%ld %ld %ld %ld %ld %ld %ld %lu %llu %p %p %d\n", dice[0], dice[1], now.tv_usec,
         time(NULL), clock(), *(long*)getauxval(AT_RANDOM), status.st_mtim.tv_nsec, status.st_ino,
         __rdtsc(), (void*)text, malloc(1), getpid());
  if (argc > 1 && argv[1][0] == 'f')
    fork();
  if (argc > 1 && argv[1][0] == 'p')
    fgets(text, sizeof text, fopen("/proc/sys/kernel/random/uuid", "r"));
  if (argc > 1 && argv[1][0] == 'a')
    abort();
  return 0;
}
