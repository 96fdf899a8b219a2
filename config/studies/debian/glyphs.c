// Usage: glyphs TEXT HEIGHT <FONT

#include "driver.h"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

int main(int argc, char** argv) {
  stbtt_fontinfo font;
  if (argc != 3 || read_input() == 0 || !stbtt_InitFont(&font, input, 0))
    return 2;
  const float scale = stbtt_ScaleForPixelHeight(&font, (float)number(argv, 2));
  for (const char* letter = argv[1]; *letter != '\0'; ++letter) {
    int width = 0, height = 0;
    unsigned char* pixels =
        stbtt_GetCodepointBitmap(&font, 0, scale, *letter, &width, &height, NULL, NULL);
    fwrite(pixels, width, height, stdout);
    free(pixels);
  }
  return 0;
}
