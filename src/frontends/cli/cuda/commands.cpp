#include "frontends/cli/cuda/commands.h"

#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

struct Coordinates {
  std::optional<Dim3> block;
  std::optional<Dim3> thread;
};

std::string text_of(const Dim3& block, const Dim3& thread) {
  return fmt::format("block ({},{},{}), thread ({},{},{})", block[0], block[1], block[2], thread[0],
                     thread[1], thread[2]);
}

// "3", "3,1" or "(3, 1, 0)". Absent if the next word is not an index.
std::optional<Dim3> take_index(const Session& session, std::string_view& text) {
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text.front())) != 0) return std::nullopt;
  std::string_view list;
  if (const std::size_t end = text.find(')'); text.front() == '(' && end != text.npos) {
    list = text.substr(1, end - 1);
    text = trim(text.substr(end + 1));
  } else {
    list = take_word(text);
  }
  const std::vector<std::string_view> parts = split(list, ',');
  Dim3 index{};
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const std::int64_t number =
        axis < index.size() && !trim(parts[axis]).empty() ? session.evaluate_integer(parts[axis]) : -1;
    if (number < 0) throw Error(ErrorKind::Usage, "Invalid index \"{}\": use X, X,Y or X,Y,Z.", list);
    index.at(axis) = number;
  }
  return index;
}

Coordinates parse_coordinates(const Session& session, std::string_view text) {
  Coordinates wanted;
  while (!text.empty()) {
    const std::string_view word = take_word(text);
    if (word != "block" && word != "thread")
      throw Error(ErrorKind::Usage, "Expected \"block\" or \"thread\", not \"{}\".", word);
    (word == "block" ? wanted.block : wanted.thread) = take_index(session, text);
  }
  return wanted;
}

std::optional<WorkItem> item_of(const Session& session, ThreadKey thread, int lane) {
  std::optional<WorkItem> item = target_of(session, thread).work_item({thread.thread, lane});
  return item && item->group_id && item->local_id ? item : std::nullopt;
}

// A lane of the same launch as `current` is preferred.
std::optional<Focus> find_lane(const Session& session, const Dim3& block, const Dim3& local,
                               const std::optional<WorkItem>& current) {
  std::optional<Focus> found;
  for (const ThreadKey thread : all_threads(session)) {
    if (thread.inferior == 1) continue;
    for (const int lane : target_of(session, thread).lanes(thread.thread).valid) {
      const std::optional<WorkItem> item = item_of(session, thread, lane);
      if (!item || item->group_id != block) break;
      const bool is_preferred =
          current && item->launch == current->launch && thread.inferior == session.debugger.focus().inferior;
      if (item->local_id == local && (!found || is_preferred)) found = {thread.inferior, thread.thread, lane};
    }
  }
  return found;
}

void select_lane(Session& session, std::string_view text) {
  const Coordinates wanted = parse_coordinates(session, text);
  const Focus old = session.debugger.focus();
  std::optional<WorkItem> current;
  if (old.thread && is_alive(session, old.key())) current = item_of(session, old.key(), old.lane);
  if (!wanted.block && !wanted.thread) {
    if (!current) throw Error(ErrorKind::Usage, "The selected thread is not on a GPU.");
    return session.console.print("{}\n", text_of(*current->group_id, *current->local_id));
  }
  const WorkItem place = current.value_or(WorkItem{});
  const Dim3 block = wanted.block.value_or(place.group_id.value_or(Dim3{}));
  const Dim3 local = wanted.thread.value_or(place.local_id.value_or(Dim3{}));
  const std::optional<Focus> focus = find_lane(session, block, local, current);
  if (!focus)
    throw Error(ErrorKind::NotFound,
                "No lane is running {}: it has finished, has not started, or does not exist.",
                text_of(block, local));
  if (!target_of(session, focus->key()).lanes(*focus->thread).active.contains(focus->lane))
    throw Error(ErrorKind::Usage, "SIMD lane {} is inactive in thread {}.", focus->lane,
                thread_id_text(session, focus->key()));
  session.debugger.set_focus(*focus);
  session.console.print("{}\n", switching_text(session));
  print_selected_frame(session);
}

// cuda-gdb's lists, and those here that show the same.
constexpr std::pair<std::string_view, std::string_view> kLists[] = {{"devices", "info devices"},
                                                                    {"kernels", "info kernels"},
                                                                    {"warps", "info threads"},
                                                                    {"threads", "info threads"},
                                                                    {"lanes", "info lanes"}};

void show_list(Session& session, std::string_view text) {
  const std::string_view word = take_word(text);
  for (const auto& [name, command] : kLists) {
    if (word.empty() || !name.starts_with(word)) continue;
    if (!text.empty())
      throw Error(ErrorKind::Usage, "\"info cuda {}\" takes no filter: see \"help {}\".", name, command);
    return session.commands.resolve(command).node->command.run({});
  }
  throw Error(
      ErrorKind::Usage,
      "\"info cuda\" lists devices, kernels, warps, threads or lanes. For blocks, see \"info threads\".");
}

[[noreturn]] void refuse_setting(std::string_view text) {
  const std::string_view word = take_word(text);
  const char* advice = word == "break_on_launch" ? "use \"break KERNEL\", with \"workitem 0\" for one stop"
                       : word == "api_failures"  ? "break where the program checks the result"
                       : word == "memcheck"
                           ? "kernels are checked only on the virtual GPU; use compute-sanitizer"
                           : "see \"help cuda\" and \"help lanes\"";
  throw Error(ErrorKind::Unsupported, "lanedb has none of cuda-gdb's settings: {}.", advice);
}

}  // namespace

void add_cuda_commands(Session& session) {
  session.commands.add(
      {.name = "cuda",
       .topic = Topic::Threads,
       .usage = "[block X[,Y[,Z]]] [thread X[,Y[,Z]]]",
       .help = "Select a GPU's lane by its blockIdx and threadIdx, or show those of the selected lane.\n"
               "What is left out stays as it is. An index may stand in parentheses.",
       .keywords = {"block", "thread"},
       .run = [&](std::string_view text) { select_lane(session, text); }});
  session.commands.add({.name = "info cuda",
                        .topic = Topic::Status,
                        .usage = "devices|kernels|warps|threads|lanes",
                        .help = "Run the \"info\" command that is closest to cuda-gdb's list of this name.",
                        .keywords = {"devices", "kernels", "warps", "threads", "lanes"},
                        .run = [&](std::string_view text) { show_list(session, text); }});
  session.commands.add({.name = "set cuda",
                        .topic = Topic::Support,
                        .usage = "SETTING...",
                        .help = "Say what to use in place of one of cuda-gdb's settings.",
                        .run = refuse_setting});
}

}  // namespace lanedb::cli
