// Usage: script JAVASCRIPT

#include "driver.h"

#include <duktape.h>

int main(int argc, char** argv) {
  duk_context* engine = duk_create_heap_default();
  const int has_failed = argc != 2 || duk_peval_string(engine, argv[1]) != 0;
  puts(duk_safe_to_string(engine, -1));
  return has_failed;
}
