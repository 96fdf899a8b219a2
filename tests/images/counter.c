// A service for the tests to plant bugs in. Each of its words does one small job.

#include <stdio.h>
#include <string.h>

static int limit;

static void greet(void) {
  puts("counter: hello");
}

static void set_limit(void) {
  limit = 40;
}

static void repair(void) {
  limit = 1;
  puts("counter: repaired");
}

int main(int count, char** words) {
  if (count > 1 && strcmp(words[1], "repair") == 0)
    repair();
  set_limit();
  greet();
  printf("limit %d\n", limit);
  return 0;
}
