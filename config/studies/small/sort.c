// Usage: sort COUNT
// Sorts that many made-up numbers by insertion.

#include <stdio.h>
#include <stdlib.h>

static void insert(int* sorted, int count, int number) {
  int place = count;
  while (place > 0 && sorted[place - 1] > number) {
    sorted[place] = sorted[place - 1];
    --place;
  }
  sorted[place] = number;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 0;
  int* sorted = calloc(count + 1, sizeof *sorted);
  unsigned dice = 1;
  for (int i = 0; i < count; ++i) {
    dice = dice * 1103515245 + 12345;
    insert(sorted, i, (int)(dice >> 22));
  }
  for (int i = 0; i < count; ++i)
    printf("%d\n", sorted[i]);
  free(sorted);
  return 0;
}
