// Usage: hash 32|64|3|128 PIECE <BYTES

#include "driver.h"

#define XXH_INLINE_ALL
#define XXH_VECTOR 0
#include <xxhash.h>

int main(int argc, char** argv) {
  const int size = read_input(), kind = argc == 3 ? number(argv, 1) : 0;
  for (int at = 0; kind != 0 && at + number(argv, 2) <= size; at += number(argv, 2)) {
    const size_t piece = number(argv, 2) - at % 7;
    const unsigned long long hash = kind == 32   ? XXH32(input + at, piece, 1)
                                    : kind == 64 ? XXH64(input + at, piece, 1)
                                    : kind == 3  ? XXH3_64bits(input + at, piece)
                                                 : XXH3_128bits(input + at, piece).high64;
    printf("%llx\n", hash);
  }
  return 0;
}
