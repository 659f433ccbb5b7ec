#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backends/linux/memory.h"
#include "backends/linux/tracee.h"
#include "target/target.h"

namespace lanedb::native {

// Watched ranges, and the four debug registers that they share. Each thread has registers of its own, so
// every change must be applied to every thread.
class Watchpoints {
 public:
  // Throws Error(Unsupported), and changes nothing, if it does not fit.
  void add(SiteId id, const SiteSpec& spec, const Memory& memory);
  bool contains(SiteId id) const { return watches_.contains(id); }
  void remove(SiteId id);
  bool empty() const { return watches_.empty(); }
  bool covers(std::uint64_t address, std::uint64_t size) const;

  // False if the kernel refuses.
  bool apply(const Tracee& tracee) const;
  static bool clear(const Tracee& tracee);
  // The sites that the access behind the thread's debug exception has touched.
  std::vector<SiteId> take_hits(const Tracee& tracee, const Memory& memory);
  // For when the debugger has written to memory.
  void reread(const Memory& memory);

 private:
  // What one register watches: 1, 2, 4 or 8 aligned bytes.
  struct Piece {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    bool traps_reads = false;

    bool operator==(const Piece&) const = default;
  };
  struct Watch {
    SiteSpec spec;
    std::vector<Piece> pieces;
    Bytes contents;  // of a range that is watched for reads alone
  };

  void assign_registers();

  std::map<SiteId, Watch> watches_;
  std::vector<Piece> registers_;
};

}  // namespace lanedb::native
