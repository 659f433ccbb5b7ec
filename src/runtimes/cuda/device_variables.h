#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "values/value.h"

namespace lanedb {
class Module;
struct VariableRef;
}  // namespace lanedb

namespace lanedb::cuda {

// For each __device__, __constant__ or __managed__ variable, nvcc gives the host a placeholder of that name.
// Its address tells the runtime which variable is meant, and its contents mean nothing.
class DeviceVariables {
 public:
  bool is_placeholder(const VariableRef& global);
  Value real_variable(const VariableRef& placeholder, const Viewpoint& viewpoint);

 private:
  const std::set<FileAddress>& registered_in(const Module& module);
  bool has_namesake(const VariableRef& placeholder, const ModuleList& modules);

  std::map<std::string, std::set<FileAddress>> registered_;  // by the module's path
};

}  // namespace lanedb::cuda
