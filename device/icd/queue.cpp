#include "device/icd/queue.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <set>
#include <utility>

#include "device/engine/device.h"

namespace lanedb::icd {
namespace {

// Its lock guards all that changes in events, queues and the worker. No command or callback runs under it.
struct Schedule {
  std::mutex mutex;
  std::condition_variable progress;
  std::set<const Queue*> busy_queues;
};

Schedule& schedule() {
  static auto* const schedule = new Schedule;
  return *schedule;
}

}  // namespace

class Worker {
 public:
  static Worker& instance() {
    static auto* const worker = new Worker;
    return *worker;
  }

  // The caller holds the schedule's lock.
  void add(std::shared_ptr<Event> event) {
    if (!started_) start();
    ready_.push_back(std::move(event));
    wake_.notify_one();
  }

  // Holds the submitter of a kernel until it ends, so that host and device interleave the same way in every
  // run, and a stop in the kernel finds the host at the launch. A long kernel may be waiting for the host, so
  // the hold is limited: in processor time, which does not pass while the debugger has the program stopped.
  void run_ahead_of_host(const std::shared_ptr<Event>& event) {
    constexpr std::clock_t head_start = CLOCKS_PER_SEC / 2;
    std::unique_lock lock(schedule().mutex);
    const bool is_next = ready_.empty() && !(running_ && !running_->has_ended()) && !is_this_thread_;
    add(event);
    const std::clock_t start = std::clock();
    for (int naps = 0; is_next && !event->has_ended() && std::clock() - start < head_start; ++naps) {
      if (naps >= 40 && running_ != event.get()) break;  // a debugger is running this thread alone
      schedule().progress.wait_for(lock, std::chrono::milliseconds(50));
    }
  }

 private:
  void start() {
    engine::start_queue_thread([](void* self) -> void* { static_cast<Worker*>(self)->serve(); }, this);
    started_ = true;
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "lanedb-queue");
    is_this_thread_ = true;
    for (;;) {
      const std::shared_ptr<Event> event = take();
      event->run();
      const std::lock_guard lock(schedule().mutex);
      running_ = nullptr;
    }
  }

  std::shared_ptr<Event> take() {
    std::unique_lock lock(schedule().mutex);
    wake_.wait(lock, [this] { return !ready_.empty(); });
    std::shared_ptr<Event> event = std::move(ready_.front());
    ready_.pop_front();
    running_ = event.get();
    return event;
  }

  static inline thread_local bool is_this_thread_ = false;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Event>> ready_;
  const Event* running_ = nullptr;
  bool started_ = false;
};

Event::Event(std::shared_ptr<Context> context, std::shared_ptr<Queue> queue, Command command)
    : context_(std::move(context)),
      queue_(std::move(queue)),
      command_(std::move(command)),
      status_(queue_ ? CL_QUEUED : CL_SUBMITTED) {
  times_.fill(now());
}

cl_int Event::status() const {
  const std::lock_guard lock(schedule().mutex);
  return status_;
}

void Event::add_callback(cl_int status, Callback callback, void* data) {
  std::unique_lock lock(schedule().mutex);
  if (status_ > status) return listeners_.push_back({status, callback, data});
  if (status_ < 0) status = status_;
  lock.unlock();
  callback(handle(), status, data);
}

bool Event::advance(cl_int status) {
  std::unique_lock lock(schedule().mutex);
  if (has_ended()) return false;
  status_ = status;
  std::fill_n(times_.begin(), std::max(status, 0) + 1, now());
  const auto due = std::stable_partition(listeners_.begin(), listeners_.end(),
                                         [&](const Listener& listener) { return listener.status < status; });
  const std::vector<Listener> listeners(due, listeners_.end());
  listeners_.erase(due, listeners_.end());
  if (has_ended()) release_dependents();
  lock.unlock();
  for (const Listener& listener : listeners)
    listener.callback(handle(), status < 0 ? status : listener.status, listener.data);
  return true;
}

void Event::release_dependents() {
  for (auto& [event, shares_failure] : std::exchange(dependents_, {})) {
    event->doomed_ |= shares_failure && status_ < 0;
    if (--event->awaited_ == 0) Worker::instance().add(std::move(event));
  }
  if (queue_) {
    if (status_ < 0 && !doomed_) queue_->unreported_failure_ = status_;
    if (queue_->barrier_ == this) queue_->barrier_ = nullptr;
    queue_->unfinished_.erase(place_);
    if (queue_->unfinished_.empty()) schedule().busy_queues.erase(queue_.get());
  }
  schedule().progress.notify_all();
}

cl_int Event::wait() const {
  std::unique_lock lock(schedule().mutex);
  schedule().progress.wait(lock, [this] { return has_ended(); });
  if (status_ < 0 && queue_) queue_->unreported_failure_ = CL_SUCCESS;
  return status_;
}

void Event::wait_for(Event& earlier, bool shares_failure) {
  if (earlier.has_ended()) {
    doomed_ |= shares_failure && earlier.status_ < 0;
    return;
  }
  earlier.dependents_.push_back({std::static_pointer_cast<Event>(shared_from_this()), shares_failure});
  ++awaited_;
}

void Event::run() {
  cl_int outcome = doomed_ ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
  try {
    if (!doomed_) advance(CL_RUNNING);
    if (!doomed_ && command_.work) command_.work();
  } catch (...) {
    outcome = status_of_exception();
  }
  command_.work = nullptr;  // lets go of its buffers before anyone learns that it has ended
  advance(outcome);
}

Queue::Queue(std::shared_ptr<Context> context, cl_command_queue_properties flags,
             std::vector<cl_queue_properties> properties)
    : context_(std::move(context)), flags_(flags), properties_(std::move(properties)) {}

// Returns whether the command can run now.
bool Queue::admit(const std::shared_ptr<Event>& event, const std::vector<std::shared_ptr<Event>>& awaited) {
  const std::lock_guard lock(schedule().mutex);
  const bool in_order = (flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  const bool is_barrier = event->type() == CL_COMMAND_BARRIER;
  for (const auto& earlier : awaited) event->wait_for(*earlier, true);
  if (barrier_) event->wait_for(*barrier_, false);
  if (!in_order && awaited.empty() && (is_barrier || event->type() == CL_COMMAND_MARKER))
    for (const auto& earlier : unfinished_) event->wait_for(*earlier, false);
  if (in_order || is_barrier) barrier_ = event.get();
  event->place_ = unfinished_.insert(unfinished_.end(), event);
  schedule().busy_queues.insert(this);
  return event->awaited_ == 0;
}

void Queue::enqueue(Command command, Ordering ordering) {
  std::vector<std::shared_ptr<Event>> awaited;
  for (cl_event handle : list_of(ordering.count, ordering.wait_list, CL_INVALID_EVENT_WAIT_LIST)) {
    awaited.push_back(Event::from(handle, CL_INVALID_EVENT_WAIT_LIST));
    require(awaited.back()->context() == context_, CL_INVALID_CONTEXT);
  }
  const bool blocking = command.blocking;
  const auto event = std::make_shared<Event>(context_, std::static_pointer_cast<Queue>(shared_from_this()),
                                             std::move(command));
  if (admit(event, awaited)) {
    if (event->type() == CL_COMMAND_NDRANGE_KERNEL || event->type() == CL_COMMAND_TASK)
      Worker::instance().run_ahead_of_host(event);
    else
      event->run();
  }
  if (blocking) {
    const cl_int status = event->wait();
    require(status == CL_COMPLETE, status);
    throw_unreported_failure();
  }
  if (ordering.event) *ordering.event = event->publish();
}

// A program that never looks at a failed kernel's event must not take its results for good ones.
void Queue::throw_unreported_failure() {
  const std::lock_guard lock(schedule().mutex);
  const cl_int failure = std::exchange(unreported_failure_, CL_SUCCESS);
  require(failure == CL_SUCCESS, failure);
}

void Queue::finish() {
  enqueue({CL_COMMAND_MARKER, {}, true}, {});
}

void Queue::finish_all(const Context& context) {
  std::vector<std::shared_ptr<Event>> events;
  std::unique_lock lock(schedule().mutex);
  for (const Queue* queue : schedule().busy_queues)
    if (queue->context_.get() == &context)
      events.insert(events.end(), queue->unfinished_.begin(), queue->unfinished_.end());
  // A command that waits for a user event may be waiting for this very thread.
  const auto is_settled = [](const auto& event) { return event->has_ended() || event->awaited_ > 0; };
  schedule().progress.wait(lock, [&] { return std::all_of(events.begin(), events.end(), is_settled); });
}

}  // namespace lanedb::icd
