// Values that unfold, output that looks like a protocol's, and a loop to interrupt.
#include <sys/prctl.h>

#include <cstdio>
#include <cstring>
#include <vector>

struct Base {
  int id = 7;
};

class Account : public Base {
 public:
  int balance = 10;
  int* nothing = nullptr;
  union {
    int whole = 65;
    char letter;
  };

 private:
  double rate = 0.5;
};

int big[1000000];
volatile int keeps_spinning = 1;
volatile long turns;

template <typename T>
T twice(T value) {
  return value + value;  // @twice
}

void spin() {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::puts("spinning");
  std::fflush(stdout);
  while (keeps_spinning)
    turns = turns + 1;  // @turn
}

int main(int argc, char** argv) {
  Account account;
  std::vector<int> numbers = {1, 2};
  big[999999] = 5;
  std::printf("^done\n*stopped\nContent-Length: 2\r\n\r\n{} \xc3\xa9 \xff %d\n", std::getchar());
  numbers.push_back(3);   // @grow
  account.balance += 20;  // @deposit
  for (int i = 0; i < 5; i++)
    account.id += i;  // @loop
  if (argc > 1 && std::strcmp(argv[1], "spin") == 0)
    spin();
  if (argc > 1 && std::strcmp(argv[1], "crash") == 0)
    *account.nothing = 1;                          // @crash
  return twice(1) + static_cast<int>(twice(0.5));  // @end
}
