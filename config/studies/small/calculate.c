// Usage: calculate EXPRESSION...
// Works out whole-number arithmetic by recursive descent.

#include <stdio.h>

static const char* at;
static int has_failed;

static int sum(void);

static int take(char wanted) {
  if (*at != wanted)
    return 0;
  ++at;
  return 1;
}

static int factor(void) {
  int value = 0;
  if (take('(')) {
    value = sum();
    take(')');
  }
  while (*at >= '0' && *at <= '9')
    value = value * 10 + *at++ - '0';
  return value;
}

static int product(void) {
  int value = factor();
  while (*at == '*' || *at == '/') {
    const int divides = *at++ == '/';
    const int other = factor();
    if (divides && other == 0)
      has_failed = 1;
    else
      value = divides ? value / other : value * other;
  }
  return value;
}

static int sum(void) {
  int value = product();
  while (*at == '+' || *at == '-')
    value += *at++ == '+' ? product() : -product();
  return value;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    at = argv[i];
    has_failed = 0;
    const int value = sum();
    printf("%s = %d%s\n", argv[i], value, has_failed ? "?" : "");
  }
  return 0;
}
