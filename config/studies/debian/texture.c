// Usage: texture BLOCKS ALPHA MODE <PIXELS

#include "driver.h"

#include <string.h>
#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

int main(int argc, char** argv) {
  if (argc != 4 || read_input() == 0)
    return 2;
  for (int i = 0; i < number(argv, 1); ++i) {
    unsigned char block[16] = {0};
    stb_compress_dxt_block(block, input + 64 * i, number(argv, 2), number(argv, 3));
    fwrite(block, 1, sizeof block, stdout);
  }
  return 0;
}
