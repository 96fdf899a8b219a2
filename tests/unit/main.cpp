#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The property tests repeat, unless RC_PARAMS names another seed.
  setenv("RC_PARAMS", "seed=1 max_success=2000", 0);
  return doctest::Context(argc, argv).run();
}
