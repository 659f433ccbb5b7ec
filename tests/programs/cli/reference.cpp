// Optimised, the compiler can tell what both arguments were on entry, but not what `total` referred to.
__attribute__((noipa)) void use(int) {}

__attribute__((noipa)) void add(int step, int& total) {
  total += step;
  use(total);
  use(0);  // so that the call before is no tail call
}

int main() {
  int total = 10;
  add(5, total);
  return total - 15;
}
