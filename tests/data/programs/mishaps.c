// Each function has one assignment, and goes wrong in its own way when that is missing.

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int flag, count, cell;
static int* pointer;
static char* path;

void harmless(void) {
  flag = 0;
}

void null_pointer(void) {
  pointer = &cell;
}

void endless(void) {
  count = 1;
}

void local(void) {
  int unread = 3;
  while (flag)
    continue;
}

static int result;

int returned(void) {
  result = 4;
  return result;
}

static int is_safe;

void keep_safe(void) {
  is_safe = 1;
}

static void overrun(void) {
  ((long*)__builtin_frame_address(0))[1] += (1 - is_safe) * 0x100000L;
}

static int is_tame;

void keep_tame(void) {
  is_tame = 1;
}

// Says by its status what it could not do.
static void run_wild(void) {
  const int wrote = fopen(path, "w") != NULL;
  const int sees_files = access(path, F_OK) == 0;
  const int hoards = malloc(1UL << 32) != NULL;
  exit(10 + wrote + 2 * sees_files + 4 * hoards);
}

static int is_quiet;

void keep_quiet(void) {
  is_quiet = 1;
}

int main(int argc, char** argv) {
  static char page[1 << 16];
  path = argv[1];
  harmless();
  null_pointer();
  *pointer = 1;
  endless();
  while (count == 0)
    continue;
  local();
  printf("%d\n", returned());
  keep_safe();
  overrun();
  keep_tame();
  if (!is_tame)
    run_wild();
  keep_quiet();
  while (!is_quiet)
    write(1, page, sizeof page);
  return 0;
}
