#include "device/engine/sites.h"

#include <algorithm>
#include <utility>

#include "base/lanes.h"
#include "device/engine/flow.h"
#include "device/engine/traces.h"

namespace lanedb::engine {
namespace {

constexpr std::uint32_t most_gathered_misses = 16384;

bool is_set_in_any_lane(const Machine& machine, Operand flags) {
  const std::uint32_t* plane = machine.at(flags);
  const LaneMask lanes(machine.active);
  for (const int lane : lanes)
    if (plane[lane] != 0) return true;
  return false;
}

bool passes(Machine& machine, const SiteTest& test) {
  for (const Op& op : test.ops) op.action(machine, &op);
  return is_set_in_any_lane(machine, test.matters);
}

bool take(abi::Counter& counter, std::uint32_t hits) {
  abi::Counter seen;
  __atomic_load(&counter, &seen, __ATOMIC_SEQ_CST);
  abi::Counter left{.count = seen.count - hits};
  return seen.is_frozen == 0 && seen.count >= hits &&
         __atomic_compare_exchange(&counter, &seen, &left, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

}  // namespace

Sites::Sites() {
  planted_.reserve(abi::max_sites);
  filters_.make_room(1);
}

void Sites::plant(Code& code, const abi::LaunchRecord& launch, std::span<abi::SiteRecord> records) {
  lift();
  code_ = &code;
  misses_left = most_gathered_misses;
  for (abi::SiteRecord& record : records) {
    record.stop_pc = 0;
    const auto after = code.functions.upper_bound(record.pc);
    if (after == code.functions.begin()) continue;
    Function& function = std::prev(after)->second;
    const std::optional<std::uint32_t> stop = function.find_stop(record.pc);
    if (!stop) continue;
    Op& op = function.ops[*stop];
    record.stop_pc = function.module_base + op.pc;
    op.run = reach_site;
    planted_.push_back({&op, &function, &record});
  }
  std::sort(planted_.begin(), planted_.end(), [](const Planted& a, const Planted& b) { return a.op < b.op; });
  tests_.clear(code, launch);
  for (auto first = planted_.begin(); first != planted_.end();) {
    const auto end =
        std::find_if(first, planted_.end(), [&](const Planted& site) { return site.op != first->op; });
    first->test = make_test({first, end});
    first = end;
  }
  forget_traces();
}

std::optional<SiteTest> Sites::make_test(std::span<const Planted> sites) {
  tests_.begin(*sites[0].function);
  for (const Planted& site : sites) {
    const std::uint32_t first = site.record->first_condition;
    const std::uint32_t count = site.record->condition_count;
    if (count == 0 || !Allocation{0, abi::Filters::max_conditions}.contains(first, count))
      return std::nullopt;
    for (std::uint32_t index = first; index < first + count; ++index)
      tests_.add(filters().conditions[index], filters());
  }
  return tests_.take();
}

void Sites::forget_traces() const {
  if (!planted_.empty() && code_->traces) code_->traces->forget(*code_);
}

void Sites::lift() {
  for (const Planted& site : planted_) site.op->run = site.op->action;
  forget_traces();
  planted_.clear();
}

const SiteTest* Sites::test_at(const Op* op) const {
  const auto site =
      std::partition_point(planted_.begin(), planted_.end(), [&](const Planted& one) { return one.op < op; });
  return site != planted_.end() && site->op == op && site->test ? &*site->test : nullptr;
}

// Conditions are tested again, as the debugger would: memory may have changed while the threads gathered.
bool Sites::ignore_hits(Machine& machine, std::span<Thread> threads) const {
  std::uint64_t counter = 0;
  std::uint32_t hits = 0;
  for (Thread& thread : threads) {
    if (thread.is_finished || thread.stop != abi::Stop::Site) continue;
    const SiteTest* test = test_at(thread.op);
    if (!test || test->counter == 0 || (counter != 0 && counter != test->counter)) return false;
    counter = test->counter;
    switch_to(machine, thread);
    hits += passes(machine, *test);
    if (test->failed && is_set_in_any_lane(machine, *test->failed)) return false;
  }
  return counter != 0 && take(filters().counters[counter - 1], hits);
}

const Op* Sites::reach_site(Machine& machine, const Op* op) {
  Sites& sites = *machine.sites;
  if (sites.are_ignored) return op->action(machine, op);
  const SiteTest* test = sites.test_at(op);
  if (!test || passes(machine, *test)) return suspend(machine, op, abi::Stop::Site);
  if (test->is_condition_only && op == std::exchange(sites.waited_at, nullptr))
    return op->action(machine, op);
  bool waits = op == sites.gathering_point;
  if (test->is_condition_only && sites.misses_left != 0) {
    --sites.misses_left;
    waits |= sites.gathers_misses && !machine.is_replaying;
  }
  return waits ? suspend(machine, op, abi::Stop::Gathered) : op->action(machine, op);
}

}  // namespace lanedb::engine
