// Its control flow is known: test_mechanism.py lists its states.

int twice(int number) {
  return 2 * number;
}

int main(void) {
  int sum = 0;
  for (int i = 1; i < 3; ++i)
    sum += twice(i);
  return sum - 6;
}
