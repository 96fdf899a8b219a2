// What the drivers share. Each gives one library of Debian's a main().

#pragma once

#include <stdio.h>
#include <stdlib.h>

static unsigned char input[1 << 20];

static inline int read_input(void) {
  return (int)fread(input, 1, sizeof input - 1, stdin);
}

static inline int number(char** argv, int place) {
  return atoi(argv[place]);
}
