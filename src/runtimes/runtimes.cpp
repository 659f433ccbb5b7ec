#include "runtimes/runtimes.h"

#include <fmt/core.h>

#include "stack/stack.h"
#include "target/target.h"

namespace lanedb {
namespace {

template <typename Ask>
auto first_answer(const std::vector<std::unique_ptr<Runtime>>& runtimes, Ask ask) {
  for (const std::unique_ptr<Runtime>& runtime : runtimes) {
    if (auto answer = ask(*runtime)) return answer;
  }
  return decltype(ask(*runtimes.front())){};
}

CodePlace place_of(const CodeLocation& location) {
  CodePlace place = location.module->describe(location.pc);
  if (location.scope != nullptr) place.scope = location.scope;
  return place;
}

}  // namespace

void Runtimes::add(std::unique_ptr<Runtime> runtime) {
  extensions_.push_back(runtime.get());
  runtimes_.push_back(std::move(runtime));
}

CodeRole Runtimes::role(const CodePlace& place) const {
  if (place.module == nullptr) return CodeRole::User;
  return first_answer(runtimes_, [&](const Runtime& runtime) { return runtime.role(place); })
      .value_or(CodeRole::User);
}

std::optional<std::string> Runtimes::function_name(const CodePlace& place) const {
  if (place.module == nullptr) return std::nullopt;
  return first_answer(runtimes_, [&](const Runtime& runtime) { return runtime.function_name(place); });
}

std::string Runtimes::frame_name(const Frame& frame) const {
  std::optional<std::string> name = function_name(frame.place());
  return name ? *name : frame.name();
}

std::string Runtimes::location_name(const CodeLocation& location) const {
  if (location.module == nullptr) return location.symbol;
  const CodePlace place = place_of(location);
  if (std::optional<std::string> name = function_name(place)) return *name;
  const Function* function = place.scope != nullptr ? place.scope->function : location.function;
  return function != nullptr ? function->signature() : location.symbol;
}

std::optional<std::string> Runtimes::source_text(const SourceFile& file) const {
  return first_answer(runtimes_, [&](const Runtime& runtime) { return runtime.source_text(file); });
}

WorkItemAnswer Runtimes::work_item(const Frame& frame) const {
  if (std::optional<WorkItem> item = frame.stack().target().work_item(frame.stack().lane())) return {item};
  for (const Frame* asked = &frame; asked != nullptr; asked = asked->caller()) {
    for (const std::unique_ptr<Runtime>& runtime : runtimes_) {
      WorkItemAnswer answer = runtime->work_item(*asked);
      if (answer.item || !answer.why_unknown.empty()) return answer;
    }
    // A kernel calls no host code, so a frame of the program or its runtime ends the search.
    const CodeRole whose = role(asked->place());
    const Module* module = asked->place().module;
    if (module == nullptr || (module->kind() != ModuleKind::Jit && whose != CodeRole::Library)) break;
  }
  return {};
}

std::string Runtimes::describe(const Frame& frame, const WorkItem& item) const {
  std::string text = fmt::format("{{{}, {}, {}}}", item.global_id[0], item.global_id[1], item.global_id[2]);
  const auto native =
      first_answer(runtimes_, [&](const Runtime& runtime) { return runtime.native_id(frame, item); });
  return native ? fmt::format("{} ({})", text, *native) : text;
}

Resolution Runtimes::resolve(const LocationSpec& spec, const Module& module) const {
  Resolution resolution = lanedb::resolve(spec, module);
  for (const std::unique_ptr<Runtime>& runtime : runtimes_) runtime->refine(spec, module, resolution);
  // A kernel's entry has code for the line that launches it.
  if (module.kind() == ModuleKind::Device && spec.kind == LocationSpec::Kind::Line &&
      !options.break_in_wrappers) {
    std::erase_if(resolution.locations, [&](const CodeLocation& location) {
      return role(place_of(location)) == CodeRole::Wrapper;
    });
  }
  return resolution;
}

}  // namespace lanedb
