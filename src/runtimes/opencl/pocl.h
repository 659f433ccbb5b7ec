#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtimes/opencl/pocl_layout.h"
#include "runtimes/opencl/pocl_statics.h"
#include "runtimes/runtime.h"

namespace lanedb::opencl {

// Work-items and their variables on PoCL. All but on_observed() are for modules that PoCL has built.
//
// The group's id is passed to the kernel in registers, and is gone by the time that anybody asks: so the
// start of each work-group is observed, in kernels that have debug information.
class PoclKernels {
 public:
  void begin_process();
  std::vector<Pc> on_module_loaded(const Module& module);
  // False if it is not one of these addresses.
  bool on_observed(const Frame& top);

  WorkItemAnswer work_item(const Frame& frame) const;
  void edit_variables(const LookupContext& place, std::vector<FrameVariable>& variables) const;
  void refine(const LocationSpec& spec, const Module& module, Resolution& resolution) const;

  // Even without optimisation, PoCL drops a result that no caller uses.
  static bool may_lack_result(const Frame& frame);

 private:
  struct Group {
    const Module* module = nullptr;
    std::uint64_t arguments = 0;
    std::uint64_t context = 0;
    Dim3 id{};
  };

  // Null unless the function is the module's kernel.
  const PoclLayout* layout_of(const Module& module, const Function* function) const;
  Value read_element(const VariableRef& source, const Type& element, const Frame& frame,
                     const Viewpoint& viewpoint) const;

  void add_statics(const Module& module, const Scope& scope, std::vector<FrameVariable>& variables) const;
  Value read_static(const PoclStatic& variable, const Module& module, const Viewpoint& viewpoint) const;

  mutable std::map<const Function*, std::vector<PoclStatic>> statics_;  // by kernel
  std::map<ThreadId, Group> groups_;
  mutable std::map<const Function*, PoclLayout> layouts_;
};

}  // namespace lanedb::opencl
