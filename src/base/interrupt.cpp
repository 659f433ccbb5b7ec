#include "base/interrupt.h"

#include <sys/eventfd.h>

#include <atomic>

#include "base/error.h"
#include "base/interrupt_deferral.h"

namespace lanedb {
namespace {
std::atomic<bool> requested = false;
std::atomic<int> deferrals = 0;
// Made before main, since a signal handler cannot run a guarded initialiser.
const int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}  // namespace

void request_interrupt() {
  eventfd_write(wake_fd, 1);
  requested = true;
}

bool take_interrupt() {
  if (!requested.load(std::memory_order_relaxed)) return false;
  requested = false;
  eventfd_t count = 0;
  eventfd_read(wake_fd, &count);
  return true;
}

void check_interrupt() {
  if (deferrals.load(std::memory_order_relaxed) == 0 && take_interrupt())
    throw Error(ErrorKind::Interrupted, "Quit");
}

InterruptDeferral::InterruptDeferral() {
  deferrals++;
}

InterruptDeferral::~InterruptDeferral() {
  deferrals--;
}

int interrupt_fd() {
  return wake_fd;
}

}  // namespace lanedb
