#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/numba/compiled_function.h"

namespace lanedb::numba {

// The functions that Numba has compiled with debug information in one process.
class Catalog {
 public:
  // Takes in a module's functions, and sees to it that their lines are corrected.
  void add(const Module& module);
  // Null for a function that is not Numba's, or is only inlined.
  const CompiledFunction* find(const Module& module, const Function& function);
  // The loop bodies in earlier modules whose file became known only when `module` came.
  std::vector<const Module*> claimed_by(const Module& module) const;
  std::shared_ptr<const PythonSource> source(const std::string& path);

 private:
  struct Unclaimed {
    const Module* module = nullptr;
    const Function* body = nullptr;
  };

  Origin origin_of(const Function& function);
  std::optional<Origin> claim(const Function& body, const std::vector<const Function*>& neighbours);
  std::shared_ptr<CompiledFunction> adopt(const Module& module, const Function& function, Origin origin);
  void add_loop_body(const Module& module, const Function& body,
                     const std::vector<const Function*>& neighbours);

  std::map<const Function*, std::shared_ptr<CompiledFunction>> functions_;
  std::map<std::string, std::shared_ptr<const PythonSource>> sources_;
  // By the linkage name of a loop body. It has no origin if it has none of the user's lines.
  std::map<std::string, std::optional<Origin>> loop_origins_;
  std::multimap<std::string, Unclaimed> unclaimed_;
  std::multimap<const Module*, const Module*> claims_;
};

}  // namespace lanedb::numba
