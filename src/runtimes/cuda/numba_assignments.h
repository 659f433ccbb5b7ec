#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtimes/cuda/python_statements.h"
#include "symbols/cubin/cubin.h"

// Where a function that numba-cuda has compiled assigns to a variable.
namespace lanedb::cuda {

// The function's PTX, beside its source.
struct NumbaCode {
  const cubin::Flow& flow;
  std::map<int, PythonStatement> statements;  // empty if the source cannot be read
  std::vector<int> lines;                     // for each step, the first line of its statement
  std::set<std::string> in_memory;            // the variables that have slots
  std::map<std::string, unsigned> ordinals;   // of the parameters, among those of the PTX
  bool is_kernel = false;

  bool assigns(int line, std::string_view name) const;
};

// Of a number that lives in registers. `type` is null if the debug information lacks the variable.
std::vector<cubin::Assignment> find_assignments(const NumbaCode& code, const std::string& name,
                                                const Type* type,
                                                const std::vector<cubin::Description>& descriptions);

// One of the stores that assign to a variable in memory.
struct Store {
  std::size_t step = 0;
  cubin::HolderId slot = 0;
  bool is_float = false;
};

// Those to `size` bytes at %SP plus `offset`, without those that clear it. A `number` is one store.
std::vector<Store> find_stores(const NumbaCode& code, std::uint64_t offset, std::uint64_t size,
                               bool is_number);

// Only the first assignment to an array is stored in its slot. For each of its parts, which are at `offsets`,
// this gives the later ones that can be found.
std::vector<std::vector<cubin::Assignment>> find_later_records(const NumbaCode& code, std::string_view name,
                                                               const std::vector<Store>& stores,
                                                               const std::vector<std::uint64_t>& offsets);

// Adds that the value is not known from each statement on which assigns to it, but not in `found`.
void add_lost_assignments(const NumbaCode& code, std::string_view name,
                          std::vector<cubin::Assignment>& found);

}  // namespace lanedb::cuda
