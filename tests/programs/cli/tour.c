// A little of everything that the commands for looking around need.
#include <stdio.h>
#include <string.h>

typedef unsigned long length_t;
enum colour { RED,
              GREEN,
              BLUE };
struct point {
  int x, y;
};
struct shape {
  const char* name;
  struct point corners[2];
  enum colour colour;
};

int table[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};  // @table
static double ratio = 1.5;
const char* greeting = "hello";
struct shape box = {"box", {{1, 2}, {3, 4}}, GREEN};

static int area(struct point low, struct point high) {  // @area
  int width = high.x - low.x;                           // @width
  int height = high.y - low.y;                          // @height
  return width * height;                                // @product
}

int descend(int depth, const struct shape* shape) {  // @descend
  if (depth == 0)
    return area(shape->corners[0], shape->corners[1]);  // @bottom
  return descend(depth - 1, shape) + 1;                 // @recurse
}

length_t measure(const char* text) {
  length_t total = strlen(text);  // @outer
  for (int round = 0; round < 3; ++round) {
    length_t total = round * 10;  // @inner
    table[round] += total;        // @shadowed
  }
  return total;
}

int main(int argc, char** argv) {  // @main
  int result = descend(3, &box);   // @start
  result += measure(greeting);     // @measure
  for (int i = 1; i < argc; ++i)
    printf("[%s]\n", argv[i]);
  printf("result %d, ratio %g\n", result, ratio);
  return argc - 1;  // @end
}
