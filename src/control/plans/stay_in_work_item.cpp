#include "control/plans/stay_in_work_item.h"

#include <algorithm>

namespace lanedb {

Decision StayInWorkItem::start(ThreadView& thread) {
  if (const std::optional<std::size_t> level = thread.kernel_level()) {
    kernel_ = thread.frame(*level)->id;
    // With barriers the kernel's frame lasts for the whole group, so its end cannot be seen on the stack.
    is_finishing_ = *level == 0 && thread.is_at_last_line(0);
  }
  return plan_.start(thread);
}

Decision StayInWorkItem::on_stop(ThreadView& thread) {
  const FrameView top = thread.top();
  if (kernel_ && top.id.cfa > kernel_->cfa) is_finishing_ = true;
  if (!group_end_) return keep_in_item(thread, plan_.on_stop(thread));

  if (std::binary_search(statements_.begin(), statements_.end(), top.pc) && !top.is_skipped &&
      (plan_.rejoins_for_any_item(top) || thread.is_in_other_work_item() == false)) {
    group_end_.reset();
    return keep_in_item(thread, plan_.on_rejoin(thread));
  }
  return with_statements(group_end_->on_stop(thread));
}

Decision StayInWorkItem::keep_in_item(ThreadView& thread, Decision decision) {
  if (!decision.is_done || is_finishing_ || !plan_.keeps_work_item() ||
      thread.is_in_other_work_item() != true)
    return decision;
  const std::optional<std::size_t> kernel_level = thread.kernel_level();
  if (kernel_level) group_end_ = ReturnTo::caller_of(thread, *kernel_level);
  if (!group_end_) return decision;

  statements_.clear();
  for (std::size_t level = 0; level <= *kernel_level; level++) {
    if (thread.frame(level)->is_skipped) continue;
    const std::vector<Pc> more = thread.statements(level);
    statements_.insert(statements_.end(), more.begin(), more.end());
  }
  std::sort(statements_.begin(), statements_.end());
  return with_statements(group_end_->start(thread));
}

Decision StayInWorkItem::with_statements(Decision decision) const {
  decision.sites.insert(decision.sites.end(), statements_.begin(), statements_.end());
  return decision;
}

}  // namespace lanedb
