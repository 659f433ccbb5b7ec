#include "base/recursion.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"

namespace lanedb {
namespace {

// The other half is for libraries, for unwinding, and for copying and freeing what the recursion has built.
std::uintptr_t middle_of_stack() {
  constexpr std::size_t kLargestStack = std::size_t{128} << 20;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest) + size - std::min(size, kLargestStack) / 2;
}

}  // namespace

void check_stack(std::string_view what) {
  thread_local const std::uintptr_t middle = middle_of_stack();
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < middle)
    throw Error(ErrorKind::BadInput, "{} is nested too deeply for the stack (see \"ulimit -s\").", what);
}

}  // namespace lanedb
