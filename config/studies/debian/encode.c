// Usage: encode png|jpg|tga SIDE <PIXELS

#include "driver.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

static void emit(void* file, void* bytes, int size) {
  fwrite(bytes, 1, size, file);
}

int main(int argc, char** argv) {
  if (argc != 3 || read_input() == 0)
    return 2;
  const int side = number(argv, 2);
  if (argv[1][0] == 'p')
    return !stbi_write_png_to_func(emit, stdout, side, side, 3, input, 0);
  if (argv[1][0] == 'j')
    return !stbi_write_jpg_to_func(emit, stdout, side, side, 3, input, 80);
  return !stbi_write_tga_to_func(emit, stdout, side, side, 3, input);
}
