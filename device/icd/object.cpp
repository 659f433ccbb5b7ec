#include "device/icd/object.h"

#include <unordered_map>
#include <utility>

namespace lanedb::icd {
namespace {

// Its lock also guards every object's count and callbacks. No object may be destroyed under it.
struct Handles {
  std::mutex mutex;
  std::unordered_map<const void*, std::weak_ptr<Object>> objects;
};

Handles& handles() {
  static auto* const handles = new Handles;
  return *handles;
}

}  // namespace

Object::~Object() {
  for (const auto& callback : destruction_callbacks_) callback();
  const std::lock_guard lock(handles().mutex);
  handles().objects.erase(address());
}

std::shared_ptr<Object> Object::find(const void* handle) {
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().objects.find(handle);
  return found == handles().objects.end() ? nullptr : found->second.lock();
}

void Object::retain() {
  const std::lock_guard lock(handles().mutex);
  if (references_ == 0) {
    handles().objects[address()] = weak_from_this();
    self_ = shared_from_this();
  }
  ++references_;
}

bool Object::release() {
  std::shared_ptr<Object> last;
  const std::lock_guard lock(handles().mutex);
  if (references_ == 0) return false;
  if (--references_ == 0) last = std::move(self_);
  return true;
}

cl_uint Object::references() const {
  const std::lock_guard lock(handles().mutex);
  return references_;
}

void Object::on_destruction(std::function<void()> callback) {
  const std::lock_guard lock(handles().mutex);
  destruction_callbacks_.insert(destruction_callbacks_.begin(), std::move(callback));
}

}  // namespace lanedb::icd
