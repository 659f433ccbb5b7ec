#include "device/icd/program.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spirv/module.h"

namespace lanedb::icd {
namespace {

bool make_executable(Build& build) {
  build.executable = std::make_shared<engine::Program>(build.binary.modules);
  build.binary.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return true;
}

}  // namespace

Program::Program(std::shared_ptr<Context> context, Origin origin)
    : context_(std::move(context)),
      origin_(std::move(origin)),
      build_(std::make_shared<Build>(Build{.binary = origin_.binary})) {}

std::shared_ptr<const Build> Program::last_build() const {
  const std::lock_guard lock(mutex_);
  return build_;
}

std::shared_ptr<engine::Program> Program::executable() const {
  std::shared_ptr<engine::Program> executable = last_build()->executable;
  require(executable != nullptr, CL_INVALID_PROGRAM_EXECUTABLE);
  return executable;
}

void Program::specialise(cl_uint id, ByteView value) {
  require(!origin_.il.empty(), CL_INVALID_PROGRAM);
  const std::lock_guard lock(mutex_);
  try {
    if (!constant_sizes_) constant_sizes_ = engine::specialisation_constants(origin_.il);
  } catch (const Error&) {
    throw Failure{CL_INVALID_PROGRAM};
  }
  const auto size = constant_sizes_->find(id);
  require(size != constant_sizes_->end(), CL_INVALID_SPEC_ID);
  require(value.data() && value.size() == size->second, CL_INVALID_VALUE);
  constants_[id].assign(value.begin(), value.end());
}

cl_int Program::attempt(const char* options, cl_int bad_options, cl_int failure, const Step& step) {
  Build build{.status = CL_BUILD_IN_PROGRESS, .options = options ? options : ""};
  {
    const std::lock_guard lock(mutex_);
    require(kernel_objects == 0 && build_->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
    build_ = std::make_shared<Build>(build);
  }
  cl_int status = bad_options;
  try {
    // Runtimes pass a module the options of whichever driver they expect, and none of them applies to SPIR-V.
    const BuildOptions parsed = BuildOptions::parse(origin_.il.empty() ? build.options : "");
    status = failure;
    if (step(build, parsed)) status = CL_SUCCESS;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    build.log.append(message.starts_with("error: ") ? "" : "error: ").append(message).append("\n");
  }
  build.status = status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  if (status != CL_SUCCESS) build.binary = {};
  // dpctl drops the log, and numba-dpex then crashes on the missing kernel.
  if (status != CL_SUCCESS && !origin_.il.empty()) warn(trim(build.log));
  const std::lock_guard lock(mutex_);
  build_ = std::make_shared<Build>(std::move(build));
  return status;
}

bool Program::make_objects(Build& build, const BuildOptions& options,
                           const std::vector<SourceFile>& headers) const {
  build.binary = {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, origin_.binary.modules};
  if (origin_.source) {
    Compilation compilation = icd::compile(*origin_.source, headers, options);
    build.log = std::move(compilation.log);
    build.uniform_groups = options.uniform_groups;
    if (!compilation.image) return false;
    build.binary.modules.push_back({std::move(*compilation.image), {}});
  } else if (!origin_.il.empty()) {
    const std::lock_guard lock(mutex_);
    build.binary.modules.push_back({origin_.il, constants_});
  }
  return true;
}

cl_int Program::build(const char* options) {
  require(origin_.source || !origin_.il.empty() || !origin_.binary.modules.empty(), CL_INVALID_OPERATION);
  return attempt(options, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE,
                 [&](Build& build, const BuildOptions& parsed) {
                   return make_objects(build, parsed, {}) && make_executable(build);
                 });
}

cl_int Program::compile(const char* options, const std::vector<SourceFile>& headers) {
  require(origin_.source || !origin_.il.empty(), CL_INVALID_OPERATION);
  return attempt(options, CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE,
                 [&](Build& build, const BuildOptions& parsed) {
                   if (!origin_.il.empty()) spirv::Module{origin_.il};  // throws if it is malformed
                   return make_objects(build, parsed, headers);
                 });
}

cl_int Program::link(const char* options, std::vector<engine::ModuleSource> modules, bool uniform_groups) {
  return attempt(options, CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE,
                 [&](Build& build, const BuildOptions& parsed) {
                   build.binary = {CL_PROGRAM_BINARY_TYPE_LIBRARY, std::move(modules)};
                   build.uniform_groups = uniform_groups;
                   return parsed.create_library || make_executable(build);
                 });
}

}  // namespace lanedb::icd
