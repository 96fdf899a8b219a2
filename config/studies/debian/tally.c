// Usage: tally BYTES <TEXT

#include "driver.h"

#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

int main(int argc, char** argv) {
  struct {
    char* key;
    int value;
  }* counts = NULL;
  if (argc != 2 || read_input() == 0)
    return 2;
  input[number(argv, 1)] = '\0';
  sh_new_arena(counts);
  for (char* word = strtok((char*)input, " \n"); word != NULL; word = strtok(NULL, " \n")) {
    const int count = shget(counts, word);
    if (count == 3)
      (void)shdel(counts, word);
    else
      shput(counts, word, count + 1);
  }
  for (int i = 0; i < shlen(counts); ++i)
    printf("%s %d\n", counts[i].key, counts[i].value);
  return 0;
}
