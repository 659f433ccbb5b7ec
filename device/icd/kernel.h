#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/engine/device.h"
#include "device/icd/buffer.h"
#include "device/icd/program.h"

namespace lanedb::icd {

struct Argument {
  Bytes value;                   // as engine::Launch takes it
  std::weak_ptr<Buffer> buffer;  // being an argument does not keep a buffer alive
};

class Kernel : public Handled<Kernel, cl_kernel, CL_INVALID_KERNEL> {
 public:
  Kernel(std::shared_ptr<Program> program, const std::string& name);
  ~Kernel() override;

  const std::shared_ptr<Program>& program() const { return program_; }
  const engine::KernelInfo& info() const { return info_; }
  const engine::Parameter& parameter(cl_uint index) const;

  void set_argument(cl_uint index, Argument argument);
  std::vector<std::optional<Argument>> arguments() const;
  // Its own, and that of the arguments set so far.
  std::uint64_t local_memory() const;

 private:
  std::shared_ptr<Program> program_;
  std::shared_ptr<engine::Program> executable_;
  const engine::KernelInfo& info_;
  mutable std::mutex mutex_;
  std::vector<std::optional<Argument>> arguments_;
};

}  // namespace lanedb::icd
