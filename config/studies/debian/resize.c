// Usage: resize SIDE NEW_SIDE CHANNELS <PIXELS

#include "driver.h"

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

int main(int argc, char** argv) {
  static unsigned char output[1 << 16];
  if (argc != 4 || read_input() == 0)
    return 2;
  const int side = number(argv, 1), new_side = number(argv, 2), channels = number(argv, 3);
  stbir_resize_uint8(input, side, side, 0, output, new_side, new_side, 0, channels);
  return fwrite(output, channels, (size_t)new_side * new_side, stdout) == 0;
}
