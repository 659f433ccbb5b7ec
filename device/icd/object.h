#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "device/icd/api.h"

namespace lanedb::icd {

// Something that the program holds by a counted handle. It lives while the program or another object refers
// to it.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  // Null for anything but the handle of a live object.
  static std::shared_ptr<Object> find(const void* handle);

  void retain();
  // False if the program holds no reference.
  bool release();
  cl_uint references() const;
  void on_destruction(std::function<void()> callback);

 protected:
  void* address() const { return const_cast<const cl_icd_dispatch**>(&dispatch_); }

 private:
  const cl_icd_dispatch* dispatch_ = &entry_points().core;  // a handle points here, as the loader demands
  cl_uint references_ = 0;
  std::shared_ptr<Object> self_;                              // set while the program holds a reference
  std::vector<std::function<void()>> destruction_callbacks_;  // in the order to call them
};

// The base of class T, whose handles are of type Handle and give the error `invalid` when they are wrong.
template <typename T, typename Handle, cl_int invalid>
class Handled : public Object {
 public:
  static std::shared_ptr<T> from(Handle handle, cl_int status = invalid) {
    std::shared_ptr<T> object = std::dynamic_pointer_cast<T>(find(handle));
    require(object != nullptr, status);
    return object;
  }

  static void retain_handle(Handle handle) { from(handle)->retain(); }
  static void release_handle(Handle handle) { require(from(handle)->release(), invalid); }

  static void add_destruction_callback(Handle handle, void (*callback)(Handle, void*), void* data) {
    const std::shared_ptr<T> object = from(handle);
    require(callback != nullptr, CL_INVALID_VALUE);
    object->on_destruction([=] { callback(handle, data); });
  }

  Handle handle() const { return static_cast<Handle>(address()); }

  // Gives the program a reference.
  Handle publish() {
    retain();
    return handle();
  }
};

}  // namespace lanedb::icd
