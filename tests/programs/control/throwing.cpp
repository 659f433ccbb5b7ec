// Exceptions that pass through the frames being stepped, and a library that calls back.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

int check(int value) {
  if (value < 0)
    throw std::range_error("negative");  // @throw
  if (value == 0)
    throw 7;  // @throw-int
  return value;
}

int twice(const std::vector<int>& values) {
  return 2 * values[0];  // @twice
}

int main() {
  std::vector<int> values = {3, 1, 2};
  int caught = 0;
  try {
    check(-1);  // @call
    caught = -1;
  } catch (const std::exception&) {  // @catch
    caught++;                        // @handler
  }
  try {
    check(0);
  } catch (int) {
    caught++;
  }
  caught += twice(std::vector<int>(values.size(), values[1]));  // @headers
  std::for_each(values.begin(), values.end(), [&](int value) {
    caught += value;  // @lambda
  });
  std::printf("caught %d\n", caught);  // @print
}
