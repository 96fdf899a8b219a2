// Usage: decode CHANNELS <PICTURE

#include "driver.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STBI_NO_STDIO
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>

int main(int argc, char** argv) {
  int width = 0, height = 0, channels = 0;
  const unsigned char* pixels =
      argc == 2
          ? stbi_load_from_memory(input, read_input(), &width, &height, &channels, number(argv, 1))
          : NULL;
  return pixels == NULL || fwrite(pixels, number(argv, 1), (size_t)width * height, stdout) == 0;
}
