// Usage: noise SIDE OCTAVES

#include "driver.h"

#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

int main(int argc, char** argv) {
  const int side = argc == 3 ? number(argv, 1) : 0;
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x)
      printf("%.4f\n",
             stb_perlin_fbm_noise3((float)x / 7, (float)y / 5, 0.3F, 2, 0.5F, number(argv, 2)));
  return 0;
}
