#pragma once

#include <sys/mman.h>

#include <cstddef>

#include "base/error.h"

namespace lanedb::engine {

// Room for plain objects that costs memory only where it is touched.
template <typename Element>
class MappedArray {
 public:
  MappedArray() = default;
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;
  ~MappedArray() { release(); }

  // May lose the contents.
  void make_room(std::size_t count) {
    if (count * sizeof(Element) <= size_) return;
    release();
    const std::size_t size = count * sizeof(Element);
    void* memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw_system_error("cannot reserve memory");
    madvise(memory, size, MADV_NOHUGEPAGE);
    elements_ = static_cast<Element*>(memory);
    size_ = size;
  }

  void release() {
    if (elements_) munmap(elements_, size_);
    elements_ = nullptr;
    size_ = 0;
  }

  Element& operator[](std::size_t index) const { return elements_[index]; }
  Element* data() const { return elements_; }

 private:
  Element* elements_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace lanedb::engine
