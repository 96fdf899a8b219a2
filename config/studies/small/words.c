// Counts the lines and words of standard input, and finds the longest word.

#include <stdio.h>

int main(void) {
  int lines = 0;
  int words = 0;
  int length = 0;
  int longest = 0;
  for (int byte = getchar(); byte != EOF; byte = getchar()) {
    if (byte == '\n')
      ++lines;
    if (byte == ' ' || byte == '\n') {
      length = 0;
    } else if (++length == 1) {
      ++words;
    }
    if (length > longest)
      longest = length;
  }
  printf("%d lines, %d words, the longest of %d\n", lines, words, longest);
  return 0;
}
