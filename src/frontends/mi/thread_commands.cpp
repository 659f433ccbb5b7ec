// -thread-*, -list-thread-groups and -device-info.

#include "base/error.h"
#include "base/interrupt.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "expr/expression.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/mi/records.h"

namespace lanedb::mi {
namespace {

LaneMask hit_lanes(const Server& server, ThreadKey thread) {
  const std::optional<Stop>& stop = server.debugger.execution().last_stop();
  LaneMask lanes;
  if (!stop || stop->focus.key() != thread) return lanes;
  for (const Hit& hit : stop->hits) lanes = lanes | hit.lanes;
  return lanes;
}

Fields lane_fields(Server& server, const Focus& focus, bool with_local_ids) {
  Target& target = cli::target_of(server.session, focus.key());
  const LaneState lanes = target.lanes(*focus.thread);
  Fields fields;
  if (!lanes.has_lanes) return fields;
  fields.add("execution-mask", mask_text(lanes.active)).number("simd-width", lanes.width);
  if (const LaneMask hit = hit_lanes(server, focus.key()); !hit.empty())
    fields.add("hit-lanes-mask", mask_text(hit));
  const std::optional<WorkItem> item = target.work_item(focus.lane_ref());
  if (!item) return fields;
  if (item->group_id) fields.add("thread-workgroup", id_text(*item->group_id));
  if (item->local_size) fields.add("thread-workgroup-size", id_text(*item->local_size));
  if (with_local_ids) {
    Fields ids;
    for (const int lane : lanes.valid) {
      const std::optional<WorkItem> own = target.work_item({*focus.thread, lane});
      ids.add("", own && own->local_id ? id_text(*own->local_id) : "");
    }
    fields.list("local-ids", ids);
  }
  return item->launch ? fields.add("kernel-instance-id", std::to_string(*item->launch)) : fields;
}

Fields thread_fields(Server& server, ThreadKey thread, const Arguments::Options& options = {}) {
  check_interrupt();
  Debugger& debugger = server.debugger;
  const Focus focus = debugger.focus_on(thread);
  const Inferior& inferior = debugger.inferior(focus);
  const std::string target_id = inferior.target()->describe(thread.thread).target_id;
  const std::string qualified = fmt::format("{}.{}", thread.inferior, raw(thread.thread));
  std::string name = inferior.thread_name(thread.thread);
  if (name.empty() && inferior.is_device()) name = fmt::format("{} ({})", qualified, target_id);
  Fields fields = Fields().number("id", server.number_of(thread));
  if (options.contains("--qid")) fields.add("qualified-id", qualified);
  fields.add("target-id",
             inferior.is_device() ? fmt::format("Thread {}", server.number_of(thread)) : target_id);
  if (!name.empty()) fields.add("name", name);
  if (!server.is_running()) {
    fields.tuple("frame", frame_fields(server, debugger.frame(focus)));
    fields.append(lane_fields(server, focus, options.contains("--lid")));
  }
  if (cli::has_several_inferiors(server.session)) fields.add("thread-group", group_name(thread.inferior));
  return fields.add("state", server.is_running() ? "running" : "stopped");
}

Fields current_thread_field(const Server& server) {
  const Focus& focus = server.debugger.focus();
  return focus.thread ? Fields().number("current-thread-id", server.number_of(focus.key())) : Fields();
}

Fields thread_info(Server& server, Arguments& arguments) {
  const Arguments::Options options = arguments.take_options({"--qid", "--stopped", "--lid"});
  arguments.expect(0, 1, "[--qid] [--stopped] [--lid] [THREAD_ID]");
  const std::optional<std::int64_t> only =
      arguments.size() == 1 ? std::optional(parse_number(arguments.word(0))) : std::nullopt;
  Fields list;
  for (const ThreadKey thread : cli::all_threads(server.session)) {
    if ((!only || server.number_of(thread) == only) &&
        !(options.contains("--stopped") && server.is_running()))
      list.tuple("", thread_fields(server, thread, options));
  }
  return Fields().list("threads", list).append(only ? Fields() : current_thread_field(server));
}

Fields list_ids(Server& server, Arguments&) {
  const std::vector<ThreadKey> threads = cli::all_threads(server.session);
  Fields ids;
  for (const ThreadKey thread : threads) ids.number("thread-id", server.number_of(thread));
  return Fields()
      .tuple("thread-ids", ids)
      .append(current_thread_field(server))
      .number("number-of-threads", std::ssize(threads));
}

Fields select_thread(Server& server, Arguments& arguments) {
  Debugger& debugger = server.debugger;
  arguments.expect(1, 1, "THREAD_ID");
  const std::int64_t number = parse_number(arguments.word(0));
  ThreadKey thread;
  try {
    thread = server.thread_numbered(number);
  } catch (const Error& error) {
    throw Error(error.kind(), "Thread ID {} not known.", number);
  }
  if (thread != debugger.focus().key()) debugger.set_focus(debugger.focus_on(thread));
  return Fields()
      .number("new-thread-id", server.number_of(thread))
      .tuple("frame", frame_fields(server, server.session.frame()));
}

Fields filter_threads(Server& server, Arguments& arguments) {
  Debugger& debugger = server.debugger;
  const Arguments::Options options = arguments.take_options({"--all-lanes", "--selected-lanes", "--s"});
  arguments.expect(1, kAny, "[--all-lanes | --selected-lanes] [--s] EXPRESSION");
  const auto holds = [&, text = arguments.joined()](const Focus& focus) {
    try {
      const std::unique_ptr<EvalContext> context = debugger.context(focus);
      return Expression::parse(text, *context).holds(*context);
    } catch (const Error& error) {
      if (!options.contains("--s") || error.kind() == ErrorKind::Interrupted) throw;
      return false;
    }
  };
  Fields list;
  for (const ThreadKey thread : cli::all_threads(server.session)) {
    Focus focus = debugger.focus_on(thread);
    LaneMask matches;
    for (const int lane : options.contains("--all-lanes")
                              ? cli::target_of(server.session, thread).lanes(thread.thread).active
                              : LaneMask::only(focus.lane)) {
      focus.lane = lane;
      if (holds(focus)) matches.add(lane);
    }
    if (!matches.empty())
      list.tuple("", thread_fields(server, thread).add("matching-lanes-mask", mask_text(matches)));
  }
  return Fields().list("threads", list);
}

Fields threads_of(Server& server, const Inferior& inferior) {
  Fields list;
  for (const ThreadKey thread : cli::all_threads(server.session)) {
    if (thread.inferior == inferior.number()) list.tuple("", thread_fields(server, thread));
  }
  return Fields().list("threads", list);
}

Fields list_groups(Server& server, Arguments& arguments) {
  Arguments::Options options = arguments.take_options({"--recurse="});
  if (arguments.size() == 1) return threads_of(server, group_named(server, arguments.word(0)));
  std::vector<Inferior*> inferiors;
  for (const std::string& word : arguments.words()) inferiors.push_back(&group_named(server, word));
  Fields list;
  for (const Inferior* inferior : inferiors.empty() ? server.debugger.inferiors() : inferiors) {
    Fields fields = Fields().add("id", group_name(inferior->number())).add("type", "process");
    if (inferior->target() != nullptr) fields.number("pid", inferior->target()->info().pid);
    if (!inferior->is_device() && !server.debugger.program().empty())
      fields.add("executable", server.debugger.program());
    list.tuple("", options["--recurse"] == "1" ? fields.append(threads_of(server, *inferior)) : fields);
  }
  return Fields().list("groups", list);
}

Fields device_info(Server& server, Arguments& arguments) {
  arguments.expect(0, 0, "");
  Fields list;
  Fields current;
  for (const Inferior* inferior : server.debugger.inferiors()) {
    if (!inferior->is_device()) continue;
    const DeviceInfo device = inferior->target()->info().device.value_or(DeviceInfo());
    const int number = inferior->number() - 1;
    list.tuple("", Fields()
                       .number("number", number)
                       .add("location", device.location)
                       .add("sub-device", "-")
                       .add("vendor-id", fmt::format("{:#06x}", device.vendor_id))
                       .add("target-id", fmt::format("{:#06x}", device.target_id))
                       .add("cores", device.cores ? std::to_string(*device.cores) : "?")
                       .add("device-name", device.name)
                       .list("thread-groups", Fields().add("", group_name(inferior->number()))));
    if (inferior->number() == server.debugger.focus().inferior) current.number("current-device", number);
  }
  if (!list.empty()) return Fields().list("devices", list).append(current);
  server.session.console.warning("-device-info: No devices.");
  return {};
}

Command lane_field(std::string name, std::function<std::string(Server&, const LaneState&)> text) {
  return {Command::Kind::Looks, [name, text](Server& server, Arguments& arguments) {
            arguments.expect(0, 0, "");
            return Fields().add(name, text(server, simd_lanes(server, server.debugger.focus())));
          }};
}

}  // namespace

Inferior& group_named(const Server& server, std::string_view name) {
  for (Inferior* inferior : server.debugger.inferiors()) {
    if (group_name(inferior->number()) == name) return *inferior;
  }
  throw Error(ErrorKind::NotFound, "Invalid thread group id '{}'", name);
}

LaneState simd_lanes(const Server& server, const Focus& focus) {
  if (!focus.thread) throw Error(ErrorKind::Usage, "No thread selected.");
  const LaneState lanes = cli::target_of(server.session, focus.key()).lanes(*focus.thread);
  if (!lanes.has_lanes)
    throw Error(ErrorKind::Usage, "Thread {} has no SIMD lanes.", server.number_of(focus.key()));
  return lanes;
}

Focus in_lane(const Server& server, Focus focus, std::int64_t lane) {
  const LaneState lanes = simd_lanes(server, focus);
  if (lane < 0 || lane >= lanes.width || !lanes.active.contains(static_cast<int>(lane)))
    throw Error(ErrorKind::Usage, "SIMD lane {} is inactive in thread {}.", lane,
                server.number_of(focus.key()));
  focus.lane = static_cast<int>(lane);
  return focus;
}

void add_thread_commands(Commands& commands) {
  using enum Command::Kind;
  commands["-thread-info"] = {Always, thread_info};
  commands["-thread-list-ids"] = {Always, list_ids};
  commands["-thread-select"] = {Selects, select_thread};
  commands["-thread-filter"] = {Changes, filter_threads};
  commands["-list-thread-groups"] = {Always, list_groups};
  commands["-device-info"] = {Always, device_info};
  commands["-thread-simd-width"] =
      lane_field("simd-width", [](Server&, const LaneState& lanes) { return std::to_string(lanes.width); });
  commands["-thread-execution-mask"] =
      lane_field("execution-mask", [](Server&, const LaneState& lanes) { return mask_text(lanes.active); });
  commands["-thread-hit-lanes-mask"] = lane_field("hit-lanes-mask", [](Server& server, const LaneState&) {
    return mask_text(hit_lanes(server, server.debugger.focus().key()));
  });
}

}  // namespace lanedb::mi
