// One variable of each kind that C has, and functions to call.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum colour { red,
              green = 5,
              blue };
enum permission { can_read = 1,
                  can_write = 2,
                  can_run = 4 };
typedef struct point {
  int x, y;
} point;
typedef int quad __attribute__((vector_size(16)));
typedef int (*operation)(int, int);
union word {
  uint32_t whole;
  uint8_t bytes[4];
  float real;
};
struct bits {
  unsigned low : 3;
  int middle : 7;
  bool flag : 1;
  enum colour tint : 4;
  unsigned long wide : 40;
};
struct node {
  int value;
  struct node* next;
  const char* label;
};
struct shape {
  char tag;
  point corners[2];
  struct {
    short width, height;
  } size;
  union {
    int radius;
    float side;
  };
  double area;
  operation combine;
};
struct packet {
  int length;
  int items[];
};
struct hidden;

int add(int left, int right) {
  return left + right;
}
double halve(double value) {
  return value / 2;
}
float triple(float value) {
  return value * 3;
}
point mirror(point p) {
  return (point){p.y, p.x};
}
struct shape widen(struct shape s) {
  s.size.width *= 2;
  return s;
}
long sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long total = 0;
  while (count-- > 0)
    total += va_arg(rest, int);
  va_end(rest);
  return total;
}
int length_of(const char* text) {
  return (int)strlen(text);
}

int number = 42, negative = -7, zero;
unsigned natural = 4000000000u;
short small = -300;
long large = -5000000000;
unsigned long long huge = 18446744073709551615ull;
__int128 vast = (__int128)1 << 100;
char letter = 'a', newline = '\n';
signed char tiny = -2;
unsigned char byte = 200;
uint8_t octet = 65;
wchar_t wide_letter = L'w';
bool yes = true;
float single = 0.1f, endless = INFINITY, undefined = NAN;
double precise = 3.141592653589793, slight = 1e-300;
long double extended = 1.0L / 3;
double complex wave = 1.5 + 2 * I;
enum colour tint = green, stray = (enum colour)9;
enum permission rights = can_read | can_run, odd_rights = (enum permission)11;
int primes[6] = {2, 3, 5, 7, 11, 13}, sparse[40] = {1, [30] = 2}, ramp[300];
int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
char name[16] = "lane", exact[3] = {'a', 'b', 'c'}, padded[64] = "x";
char escapes[] = "tab\t quote\" slash\\ bell\a \033 \377";
wchar_t wide_name[] = L"wide";
const char *greeting = "hello, world", *nothing, *words[3] = {"one", "two"};
unsigned char* raw = (unsigned char*)"raw";
int *cursor = &primes[2], **handle = &cursor, (*row)[3] = matrix;
void* anything = &number;
point origin, corner = {3, 4}, *target = &corner, path[12];
quad lanes = {1, 2, 3, 4};
union word word = {0x3f800001};
struct bits bits = {5, -20, true, blue, 0x123456789a};
struct node tail = {2, NULL, "tail"}, head = {1, &tail, "head"};
struct shape shape = {'s', {{0, 1}, {2, 3}}, {10, 20}, {7}, 2.5, add};
struct packet packet = {2, {8, 9}};
struct hidden* secret = (struct hidden*)&number;
operation combine = add;
const volatile int fixed = 3;
_Thread_local int per_thread = 17;

__attribute__((noinline)) int look(int count, const point* where) {
  static volatile int visits = 10;
  int scratch[count];
  for (int i = 0; i < count; i++)
    scratch[i] = i * i + where->x;
  __asm__ volatile(""
                   :
                   : "r"(scratch)
                   : "memory");
  return visits++ + scratch[count - 1];  // @look
}

int main(int argc, char** argv) {
  (void)argv;
  for (int i = 0; i < 300; i++)
    ramp[i] = i;
  int result = look(argc + 3, &corner);  // @main
  return result + per_thread != 39;
}
