#include "control/coordinator.h"

#include "base/error.h"
#include "base/interrupt_deferral.h"
#include "control/lane_view.h"
#include "control/rewind.h"
#include "control/site_holder.h"
#include "control/watch.h"
#include "runtimes/runtimes.h"
#include "stack/stack.h"
#include "target/calls.h"
#include "target/timeline.h"

namespace lanedb {

Coordinator::Coordinator(Services& services, Breakpoints& breakpoints)
    : services_(services), breakpoints_(breakpoints), judge_(breakpoints, services) {}

Coordinator::~Coordinator() = default;

void Coordinator::adopt(std::shared_ptr<Target> target) {
  const InterruptDeferral whole;
  Inferior& host = services_.inferiors().host();
  host.connect(std::move(target));
  for (auto& [number, breakpoint] : breakpoints_.all()) breakpoint.hit_count = 0;
  replace_program(host.target()->modules());
  // A process that has been attached to, or is in a core file, may be using a device already.
  const TargetInfo info = host.target()->info();
  const bool has_run = info.was_attached || !info.core_file.empty();
  while (std::optional<Event> event = has_run ? host.target()->poll() : std::nullopt) {
    const auto* appeared = std::get_if<DeviceAppeared>(&event->what);
    if (appeared == nullptr) {
      postponed_.push_back({host.number(), std::move(*event)});
      break;
    }
    services_.observer().on_device(add_device(appeared->device).number(), appeared->notice);
  }
}

void Coordinator::replace_program(const std::vector<ModuleImage>& images) {
  Inferior& host = services_.inferiors().host();
  host.sites().reset(host.target());
  host.forget_stacks();
  drop_pending(host.number());
  host.modules().clear();
  add_modules(host, images);
  breakpoints_.restart();
}

void Coordinator::end(Ending how) {
  Inferior& host = services_.inferiors().host();
  if (host.target() == nullptr) return;
  if (how == Ending::Exited) breakpoints_.explain_misses();
  if (how == Ending::Detach) {
    // A call that was left would return to a trap.
    while (!left_calls_.empty()) finish_left_call(left_calls_.begin()->first);
    host.target()->detach();
  }
  if (how == Ending::Kill) host.target()->kill();
  const std::vector<Inferior*> inferiors = services_.inferiors().current();
  for (auto inferior = inferiors.rbegin(); inferior != inferiors.rend(); ++inferior) disconnect(**inferior);
  for (const std::unique_ptr<Runtime>& runtime : services_.runtimes().all()) runtime->end_process();
}

void Coordinator::disconnect(Inferior& inferior) {
  inferior.sites().reset(nullptr);
  drop_pending(inferior.number());
  inferior.disconnect();
  breakpoints_.inferior_ended(inferior);
  std::vector<ModuleId> gone;
  for (const Module* module : inferior.modules().modules()) {
    if (module->kind() == ModuleKind::Jit || module->kind() == ModuleKind::Device)
      gone.push_back(module->id());
  }
  for (ModuleId id : gone) inferior.modules().remove(id);
}

void Coordinator::drop_pending(int inferior) {
  std::erase_if(queued_, [&](const auto& entry) { return entry.first.inferior == inferior; });
  std::erase_if(left_calls_, [&](const auto& entry) { return entry.first.inferior == inferior; });
  std::erase_if(observed_, [&](const auto& entry) { return entry.first.first == inferior; });
  std::erase_if(postponed_, [&](const PostponedEvent& entry) { return entry.inferior == inferior; });
}

Inferior& Coordinator::add_device(std::shared_ptr<Target> device) {
  Inferior& inferior = services_.inferiors().unused_device();
  inferior.connect(std::move(device));
  if (Timeline* timeline = inferior.target()->timeline())
    timeline->on_loss = [this](const std::string& line) { services_.observer().on_notice(line); };
  inferior.modules().clear();
  change_modules(inferior, {.loaded = inferior.target()->modules()});
  return inferior;
}

void Coordinator::change_modules(Inferior& inferior, const ModulesChanged& change) {
  inferior.forget_stacks();
  std::vector<const Module*> unloaded;
  for (ModuleId id : change.unloaded) {
    const Module* module = inferior.modules().find(id);
    if (module == nullptr) continue;
    unloaded.push_back(module);
    std::erase_if(observed_, [&](const auto& entry) { return entry.second.module == module; });
    inferior.modules().remove(id);
  }
  // New code may lie where the old was, so the old sites must go first.
  if (!unloaded.empty()) breakpoints_.modules_changed(inferior, {}, unloaded);
  const std::vector<const Module*> loaded = add_modules(inferior, change.loaded);
  if (!loaded.empty()) breakpoints_.modules_changed(inferior, loaded, {});
  // Such a device also sends a change of no modules whenever what is watched may have changed unseen.
  if (inferior.target()->timeline() == nullptr) return;
  for (auto& [number, breakpoint] : breakpoints_.all()) {
    if (breakpoint.watch && breakpoint.is_enabled) breakpoint.watch->catch_up();
  }
}

void Coordinator::return_to_present() {
  Inferior* device = device_in_past(services_.inferiors());
  if (device == nullptr) return;
  Timeline& timeline = *device->target()->timeline();
  timeline.go_to(timeline.state().present);
  device->forget_stacks();
  breakpoints_.note_program_changed();
  services_.observer().on_notice("[The host is to run, so the device has gone forward to the present]");
}

void Coordinator::commit(Stop& stop) {
  Inferior& inferior = services_.inferiors().at(stop.focus.inferior);
  const Hit& first = stop.hits.front();
  if (!first.watch)
    inferior.hide_inlined(stop.focus.lane_ref(), first.hidden_inlined);
  else if (inferior.is_device() && stop.focus.thread)
    stop.focus.level = user_frame_level(inferior.stack(stop.focus.lane_ref()), services_.runtimes());
  judge_.commit(stop.hits);
}

std::vector<const Module*> Coordinator::add_modules(Inferior& inferior,
                                                    const std::vector<ModuleImage>& images) {
  std::vector<const Module*> added;
  for (const ModuleImage& image : images) {
    if (inferior.modules().find(image.id) == nullptr) added.push_back(&inferior.modules().add(image));
  }
  const Viewpoint program(inferior.modules(), inferior.target());
  for (const Module* module : added) {
    for (const std::unique_ptr<Runtime>& runtime : services_.runtimes().all()) {
      try {
        for (Pc pc : runtime->on_module_loaded(*module, program))
          observed_.insert(
              {{inferior.number(), pc}, {runtime.get(), module, observe(inferior.sites(), pc, *runtime)}});
      } catch (const Error& error) {
        services_.observer().on_warning(fmt::format("{}: {}", module->path(), error.what()));
      }
    }
  }
  return added;
}

void Coordinator::call_observers(Inferior& inferior, ThreadId thread, Pc pc) {
  const auto [first, last] = observed_.equal_range({inferior.number(), pc});
  for (auto site = first; site != last; ++site) {
    try {
      site->second.runtime->on_observed(inferior.stack({thread}).top());
    } catch (const Error& error) {
      services_.observer().on_warning(error.what());
    }
  }
}

void Coordinator::leave_call(ThreadKey thread, std::unique_ptr<PendingCall> call) {
  left_calls_[thread].push_back(std::move(call));
}

void Coordinator::finish_left_call(ThreadKey thread) {
  const auto calls = left_calls_.find(thread);
  if (calls == left_calls_.end()) return;
  const std::unique_ptr<PendingCall> call = std::move(calls->second.back());
  calls->second.pop_back();
  if (calls->second.empty()) left_calls_.erase(calls);
  Inferior& inferior = services_.inferiors().at(thread.inferior);
  if (inferior.target()->is_alive(thread.thread)) call->restore();
  inferior.forget_stacks(thread.thread);
}

}  // namespace lanedb
