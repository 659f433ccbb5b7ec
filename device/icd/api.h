// The border with C: how our functions become OpenCL entry points, fail, and answer queries.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>

#include <span>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"

namespace lanedb::icd {

// Thrown to end an API call with an error code.
struct Failure {
  cl_int status;
};

inline void require(bool condition, cl_int status) {
  if (!condition) throw Failure{status};
}

// The error code for the exception that is being handled.
cl_int status_of_exception() noexcept;
// Writes a line to standard error, for what a program would otherwise lose behind a bare code.
void warn(std::string_view message);

// Sets an output parameter that the caller may leave null.
template <typename T>
void give(T* output, std::type_identity_t<T> value) {
  if (output) *output = value;
}

// An array parameter, which must be null exactly when it is empty.
template <typename T>
std::span<const T> list_of(cl_uint count, const T* items, cl_int status = CL_INVALID_VALUE) {
  require((count == 0) == (items == nullptr), status);
  return {items, count};
}

// A list of names and values that ends with a zero, or is null.
template <typename T>
std::vector<T> copy_properties(const T* properties) {
  if (!properties) return {};
  const T* end = properties;
  while (*end != 0) end += 2;
  return {properties, end + 1};
}

// Where the answer to a clGet...Info call goes.
struct Answer {
  std::size_t capacity;
  void* value;
  std::size_t* size;

  void bytes(const void* data, std::size_t length) const;
  void text(std::string_view text) const;
  void flag(bool set) const { as<cl_bool>(set ? CL_TRUE : CL_FALSE); }
  template <typename T>
  void as(std::type_identity_t<T> item) const {
    bytes(&item, sizeof(T));
  }
  template <typename T>
  void list(const std::vector<T>& items) const {
    bytes(items.data(), items.size() * sizeof(T));
  }
};

template <auto function>
struct Entry;

// A function that returns nothing gives its status as the result.
template <typename... Args, void (*function)(Args...)>
struct Entry<function> {
  static cl_int call(Args... args) noexcept {
    try {
      function(args...);
      return CL_SUCCESS;
    } catch (...) {
      return status_of_exception();
    }
  }
};

// One that makes something gives its status through one more parameter.
template <typename Made, typename... Args, Made* (*function)(Args...)>
struct Entry<function> {
  static Made* call(Args... args, cl_int* status) noexcept {
    try {
      Made* made = function(args...);
      give(status, CL_SUCCESS);
      return made;
    } catch (...) {
      give(status, status_of_exception());
      return nullptr;
    }
  }
};

template <auto function>
constexpr auto entry = Entry<function>::call;

// A query whose last parameter is an Answer.
template <auto function, typename... Args>
void ask(Args... args, std::size_t capacity, void* value, std::size_t* size) {
  function(args..., Answer{capacity, value, size});
}

template <auto function, typename... Args>
constexpr auto query = entry<ask<function, Args...>>;

struct EntryPoints {
  cl_icd_dispatch core{};
  std::unordered_map<std::string_view, void*> extensions;

  template <typename Function>
  void extend(std::string_view name, Function* function) {
    extensions[name] = reinterpret_cast<void*>(function);
  }
};

const EntryPoints& entry_points();

void add_platform_entries(EntryPoints& entries);
void add_device_entries(EntryPoints& entries);
void add_context_entries(EntryPoints& entries);
void add_event_entries(EntryPoints& entries);
void add_queue_entries(EntryPoints& entries);
void add_buffer_entries(EntryPoints& entries);
void add_transfer_entries(EntryPoints& entries);
void add_shared_memory_entries(EntryPoints& entries);
void add_program_entries(EntryPoints& entries);
void add_kernel_entries(EntryPoints& entries);
void add_launch_entries(EntryPoints& entries);

}  // namespace lanedb::icd
