// A function for each fault operator, and for each way to go wrong. Each prints one line, which
// tells whether its construct is there.

#include <stdio.h>

static int total;
static volatile int yes = 1, no = 0;

static void show(int number) {
  printf("%d\n", number);
}

static void bump(void) {
  ++total;
}

void omviv(void) {
  int x = 7;
  show(x);
}

void omvav(int x) {
  x = 7;
  show(x);
}

void omvae(int x) {
  x = x * 7;
  show(x);
}

void omia(int x) {
  if (no)
    x = 7;
  show(x);
}

void omlac(int x) {
  if (no && yes)
    x = 7;
  show(x);
}

void omloc(int x) {
  if (yes || no)
    x = 7;
  show(x);
}

void owpfv(int x, int y) {
  show(x);
}

void owaep(int x) {
  show(x + 7);
}

int omfc(void) {
  bump();
  return total;
}

void omifs(int x) {
  if (yes)
    x = 7;
  show(x);
}

void omieb(int x) {
  if (yes)
    x = 7;
  else
    x = 8;
  show(x);
}

void omlpa(int x, int y) {
  x = 10;
  y = 20;
  show(x + y);
}

void omieb_last(void) {
  if (yes)
    show(7);
  else
    show(8);
}

void omia_float(double x) {
  int y = 1;
  if (x == 1.0)
    y = 7;
  show(y);
}

void zero(void) {
  int x = 0;
  show(x);
}

void mixed(int c) {
  int x = 1;
  if ((c >= 5 && c <= 9) || c == 3)
    x = 7;
  show(x);
}

void choice(int c) {
  switch (c) {
    case 1:
      show(10);
      break;
    case 4:
      show(40);
      break;
    case 9:
      show(90);
      break;
    default:
      show(0);
  }
}

double half(double x) {
  return x / 2;
}

void floating(double x) {
  double y = half(x);
  show((int)(y + half(y)));
}

void unused(void) {
  total = 5;
}

int main(void) {
  omviv();
  omvav(1);
  omvae(1);
  omia(1);
  omlac(1);
  omloc(1);
  owpfv(1, 2);
  owaep(1);
  show(omfc());
  omifs(1);
  omieb(1);
  omlpa(1, 2);
  omieb_last();
  omia_float(2.0);
  zero();
  mixed(2);
  choice(4);
  floating(8.0);
  return 0;
}
