// Usage: lex BYTES <SOURCE

#include "driver.h"

#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

int main(int argc, char** argv) {
  static char store[1 << 14];
  stb_lexer lexer = {0};
  if (argc != 2 || read_input() == 0)
    return 2;
  stb_c_lexer_init(&lexer, (char*)input, (char*)input + number(argv, 1), store, sizeof store);
  while (stb_c_lexer_get_token(&lexer))
    printf("%ld %s\n", lexer.token,
           lexer.token == CLEX_id || lexer.token == CLEX_dqstring ? lexer.string : "");
  return 0;
}
