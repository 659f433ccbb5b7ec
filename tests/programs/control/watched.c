// Values that change: globals, a large array, a local, and what a pointer leads to.
int counter, other = 5, big[64];
int* cursor = &counter;

static int sum_to(int n) {
  int sum = 0;
  for (int i = 1; i <= n; i++)  // @loop
    sum += i;
  return sum;
}

int main(void) {
  counter = 1;  // @first
  counter = 1;
  counter = 2;  // @second
  cursor = &other;
  other = 6;
  big[40] = 9;  // @big
  int seen = counter;
  seen += sum_to(2);  // @call
  return seen != 5;
}
