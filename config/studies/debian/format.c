// Usage: format FORMAT COUNT

#include "driver.h"

#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

int main(int argc, char** argv) {
  for (int i = 0; argc == 3 && i < number(argv, 2); ++i) {
    char text[200];
    stbsp_snprintf(text, sizeof text, argv[1], i * i * 7919 - 5000, 1.0 / (i + 1) + i * i * i,
                   &"a few words"[i % 8]);
    puts(text);
  }
  return 0;
}
