#include "runtimes/cuda/runtime.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "expr/placeholders.h"
#include "expr/stage.h"
#include "runtimes/cuda/assigning.h"
#include "runtimes/cuda/device_variables.h"
#include "runtimes/cuda/numba_lines.h"
#include "runtimes/cuda/numba_variables.h"
#include "symbols/cubin/names.h"
#include "symbols/module_list.h"
#include "symbols/names.h"
#include "values/printers.h"

namespace lanedb {
namespace {

bool is_cubin(const Module* module) {
  return module && module->kind() == ModuleKind::Device && module->image().contents &&
         load<Elf64_Ehdr>(*module->image().contents).e_machine == EM_CUDA;
}

bool embeds_kernels(const Module& module) {
  const std::vector<Section> sections = module.sections();
  return std::any_of(sections.begin(), sections.end(),
                     [](const Section& section) { return section.name == ".nv_fatbin"; });
}

// In the host's code, nvcc leaves a stub that launches each kernel, and one that exits for each device
// function.
bool is_stub(const Module& module, const Function& function) {
  const std::string& name = function.linkage_name.empty() ? function.name : function.linkage_name;
  if (!module.symbols_containing("__device_stub_" + std::string(name.starts_with('_') ? "" : "_") + name)
           .empty())
    return true;
  // A template's has no linkage name in the debug information.
  if (name.ends_with('>') &&
      !module.symbols_containing(fmt::format("__wrapper__device_stub_{}I", identifier_of(name))).empty())
    return true;
  // Nor has a static kernel's.
  if (function.linkage_name.empty() &&
      !module.symbols_containing(fmt::format("__device_stub__Z{}{}", name.size(), name)).empty())
    return true;
  for (const Scope* scope = function.scope(); scope;
       scope = scope->children.empty() ? nullptr : scope->children.front()) {
    const std::vector<const Variable*>& variables = scope->variables();
    if (std::any_of(variables.begin(), variables.end(), [](const Variable* variable) {
          return variable->name == "___" || variable->name == "__cuda_0";
        }))
      return true;
  }
  return false;
}

bool is_cuda_source(std::string_view path) {
  return path.ends_with(".cu") || path.ends_with(".cuh");
}

// Whether the line is that of device code, which this location only stands in for.
bool is_host_copy(const LocationSpec& spec, const Module& module, const CodeLocation& location, bool slid) {
  if (!location.function) return false;
  const bool has_slid_into_function = slid && location.line.file &&
                                      is_cuda_source(location.line.file->path) &&
                                      spec.line < location.function->declaration.line;
  return has_slid_into_function || is_stub(module, *location.function);
}

bool has_driver(const ModuleList& modules) {
  for (const Module* module : modules.modules())
    if (base_name(module->path()).starts_with("libcuda.so")) return true;
  static const bool is_installed = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
  return is_installed;
}

const Type& index_type(bool is_size) {
  const auto make = [](std::string name) {
    const Type* part = &builtin_type(BuiltinType::UnsignedInt);
    return &make_struct(std::move(name), 12, {{"x", part, 0}, {"y", part, 4}, {"z", part, 8}});
  };
  static const Type* const index = make("uint3");
  static const Type* const size = make("dim3");
  return is_size ? *size : *index;
}

FrameVariable index_variable(std::string name, bool is_size, Dim3 (*pick)(const WorkItem&)) {
  const Type& type = index_type(is_size);
  return {.name = std::move(name),
          .type = &type,
          .is_listed = false,
          .read = [&type, pick](const Frame&, const Viewpoint& viewpoint) {
            const std::optional<WorkItem> item = viewpoint.work_item();
            if (!item) return Value::optimized_out(type);
            const Dim3 id = pick(*item);
            return Value::of(type, bytes_of(std::array{static_cast<std::uint32_t>(id[0]),
                                                       static_cast<std::uint32_t>(id[1]),
                                                       static_cast<std::uint32_t>(id[2])}));
          }};
}

Dim3 grid_size(const WorkItem& item) {
  Dim3 size = item.global_size.value();
  for (std::size_t axis = 0; axis < size.size(); ++axis) size.at(axis) /= item.local_size.value().at(axis);
  return size;
}

// __half and __nv_bfloat16 are records with the number's bits inside.
std::optional<Value> small_float(const Value& value) {
  const Type& type = value.layout();
  if (type.size() != 2 || !type.is_record()) return std::nullopt;
  if (type.name() == "__half") return value.as(builtin_type(BuiltinType::Half));
  return type.name() == "__nv_bfloat16" ? std::optional(value.as(builtin_type(BuiltinType::BFloat16)))
                                        : std::nullopt;
}

class CudaRuntime final : public Runtime, public LoweringRules, public Placeholders {
 public:
  CudaRuntime(const RuntimeOptions& options, bool has_back_end)
      : options_(options), has_back_end_(has_back_end) {}

  void add_printers(PrinterRegistry& printers) override {
    printers.add("CUDA", "__half", [](const Value& value, const PrintOptions&) {
      const std::optional<Value> number = small_float(value);
      return number ? std::optional(Rendering{.stand_in = number, .is_brief = true}) : std::nullopt;
    });
  }

  std::optional<Value> underlying(const Value& object) const override { return small_float(object); }

  // nvcc puts what is static in a namespace named for its file.
  std::optional<std::string> function_name(const CodePlace& place) const override {
    if (!place.scope || !place.scope->function->qualified_name.starts_with("_INTERNAL_")) return std::nullopt;
    return cubin::source_name(place.scope->function->qualified_name);
  }

  void edit_variables(const LookupContext& place, std::vector<FrameVariable>& variables) const override {
    if (!is_cubin(place.module)) return;
    numba_variables_.edit(place, variables, altered_);
    for (FrameVariable& variable : variables)
      if (cuda::CxxReader::fits(variable)) variable.read = cuda::CxxReader{variable.source, altered_};
    variables.push_back(
        index_variable("threadIdx", false, [](const WorkItem& item) { return item.local_id.value(); }));
    variables.push_back(
        index_variable("blockIdx", false, [](const WorkItem& item) { return item.group_id.value(); }));
    variables.push_back(
        index_variable("blockDim", true, [](const WorkItem& item) { return item.local_size.value(); }));
    variables.push_back(index_variable("gridDim", true, grid_size));
    const Type& type = builtin_type(BuiltinType::Int);
    variables.push_back(
        {.name = "warpSize",
         .type = &type,
         .is_listed = false,
         .read = [&type](const Frame&, const Viewpoint&) { return Value::of(type, bytes_of(32)); }});
  }

  bool is_placeholder(const VariableRef& global) const override {
    return device_variables_.is_placeholder(global);
  }

  Value real_variable(const VariableRef& placeholder, const Viewpoint& viewpoint) const override {
    return device_variables_.real_variable(placeholder, viewpoint);
  }

  std::optional<Value> lower_variable(Stage& stage, const FrameVariable& variable) const override {
    const auto is_altered = [&](const auto& key) { return std::get<std::string>(key) == variable.name; };
    if (std::any_of(altered_->begin(), altered_->end(), is_altered)) return std::nullopt;
    if (variable.read.target<cuda::CxxReader>()) return stage.variable(variable.source);
    if (const auto* reader = variable.read.target<cuda::NumbaReader>())
      return stage.variable(reader->at(stage.place().pc));
    if (!is_cubin(stage.place().module) || variable.source.variable || variable.is_listed)
      return std::nullopt;
    if (variable.name == "warpSize") return stage.computed(*variable.type, 32);
    const StagedItem item = stage.work_item();
    Terms grid;
    for (std::size_t axis = 0; axis < grid.size(); ++axis)
      grid.at(axis) = item.global_size.at(axis) / item.local_size.at(axis);
    const std::pair<std::string_view, Terms> indices[] = {{"threadIdx", item.local_id},
                                                          {"blockIdx", item.group_id},
                                                          {"blockDim", item.local_size},
                                                          {"gridDim", grid}};
    for (const auto& [name, index] : indices)
      if (name == variable.name) return stage.made_of(*variable.type, {index.begin(), index.end()});
    return std::nullopt;
  }

  void begin_process(LaunchSpec* /*spec*/) override {
    has_plain_cubin_ = false;
    numba_variables_ = {};
    device_variables_ = {};
    altered_->clear();
  }

  std::vector<Pc> on_module_loaded(const Module& module, const Viewpoint& /*program*/) override {
    if (is_cubin(&module) && !module.has_debug_info()) has_plain_cubin_ = true;
    if (is_cubin(&module)) cuda::correct_numba_lines(module);
    return {};
  }

  std::optional<CodeRole> role(const CodePlace& place) const override {
    if (!place.module) return std::nullopt;
    if (base_name(place.module->path()).starts_with("libcuda")) return CodeRole::Runtime;
    if (!place.line) return std::nullopt;
    const std::string& path = place.line->file->path;
    if (path.ends_with(".cudafe1.stub.c")) return CodeRole::Wrapper;
    const bool is_toolkit = contains(path, "/targets/x86_64-linux/include/") ||
                            contains(path, "/cuda/include/") || contains(path, "/site-packages/numba_cuda/");
    return is_toolkit ? std::optional(CodeRole::Library) : std::nullopt;
  }

  void refine(const LocationSpec& spec, const Module& module, Resolution& resolution) const override {
    if (options_.break_in_wrappers || module.kind() == ModuleKind::Device ||
        (resolution.locations.empty() && !resolution.has_file) || !embeds_kernels(module))
      return;
    const std::size_t dropped = std::erase_if(resolution.locations, [&](const CodeLocation& location) {
      return is_host_copy(spec, module, location, resolution.slid);
    });
    if (resolution.locations.empty() &&
        (dropped > 0 || (spec.kind == LocationSpec::Kind::Line && is_cuda_source(spec.file))))
      resolution.has_file = resolution.awaits_device = true;
  }

  std::optional<std::string> explain(const BreakpointReview& review) const override {
    if (!review.locations.empty() || (review.loaded && !is_cubin(review.loaded))) return std::nullopt;
    if (review.has_exited && has_plain_cubin_) return kNoDebugInformation;
    if (review.loaded)
      return is_unplaced_in(*review.loaded, review.spec) ? std::optional(kNoDebugInformation) : std::nullopt;
    if (!awaits_kernel(review)) return std::nullopt;
    if (!has_back_end_)
      return "This lanedb was built without its NVIDIA back end, so only host code can be debugged.";
    if (!has_driver(review.modules)) return "No NVIDIA driver found, so only host code can be debugged.";
    return std::nullopt;
  }

 private:
  static constexpr const char* kNoDebugInformation =
      "The CUDA kernels have no debug information: compile them with \"nvcc -g -G\", or use \"debug=True, "
      "opt=False\" in numba-cuda.";

  static bool is_unplaced_in(const Module& cubin, const LocationSpec& spec) {
    return !cubin.has_debug_info() && is_cuda_source(spec.file);
  }

  bool awaits_kernel(const BreakpointReview& review) const {
    const auto modules = review.modules.modules();
    return std::any_of(modules.begin(), modules.end(), [&](const Module* module) {
      if (!module->has_debug_info() || !embeds_kernels(*module)) return false;
      Resolution resolution = resolve(review.spec, *module);
      refine(review.spec, *module, resolution);
      return resolution.awaits_device;
    });
  }

  const RuntimeOptions& options_;
  bool has_back_end_;
  bool has_plain_cubin_ = false;
  mutable cuda::NumbaVariables numba_variables_;
  mutable cuda::DeviceVariables device_variables_;
  std::shared_ptr<cuda::Altered> altered_ = std::make_shared<cuda::Altered>();
};

}  // namespace

std::unique_ptr<Runtime> make_cuda_runtime(const RuntimeOptions& options, bool has_back_end) {
  return std::make_unique<CudaRuntime>(options, has_back_end);
}

}  // namespace lanedb
