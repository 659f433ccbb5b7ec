#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "device/icd/binary.h"
#include "device/icd/compiler.h"
#include "device/icd/platform.h"

namespace lanedb::icd {

// The outcome of one build, compilation or link. It does not change once the program has it.
struct Build {
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  Binary binary;
  std::shared_ptr<engine::Program> executable;
  bool uniform_groups = false;
};

class Program : public Handled<Program, cl_program, CL_INVALID_PROGRAM> {
 public:
  // What it was made from: one of these, or nothing for the result of a link.
  struct Origin {
    std::optional<std::string> source;
    Bytes il;
    Binary binary;
  };

  Program(std::shared_ptr<Context> context, Origin origin);

  const std::shared_ptr<Context>& context() const { return context_; }
  const Origin& origin() const { return origin_; }
  std::shared_ptr<const Build> last_build() const;
  // Fails with CL_INVALID_PROGRAM_EXECUTABLE before a successful build.
  std::shared_ptr<engine::Program> executable() const;

  void specialise(cl_uint id, ByteView value);

  // Each records its log, and returns the status of its API call.
  cl_int build(const char* options);
  cl_int compile(const char* options, const std::vector<SourceFile>& headers);
  cl_int link(const char* options, std::vector<engine::ModuleSource> modules, bool uniform_groups);

  // A program with kernel objects cannot be built again.
  std::atomic<unsigned> kernel_objects = 0;

 private:
  using Step = std::function<bool(Build&, const BuildOptions&)>;

  cl_int attempt(const char* options, cl_int bad_options, cl_int failure, const Step& step);
  bool make_objects(Build& build, const BuildOptions& options, const std::vector<SourceFile>& headers) const;

  std::shared_ptr<Context> context_;
  Origin origin_;
  mutable std::mutex mutex_;
  std::map<std::uint32_t, Bytes> constants_;
  std::optional<std::map<std::uint32_t, std::size_t>> constant_sizes_;
  std::shared_ptr<const Build> build_;
};

}  // namespace lanedb::icd
