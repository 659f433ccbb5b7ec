// Commands, their events, and the order in which they run.
//
// A transfer whose turn has come runs at once, on the thread that enqueues it. Kernels, and whatever had to
// wait, run on the driver's one worker thread, in the order in which they became ready.
#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "device/icd/platform.h"

namespace lanedb::icd {

class Queue;

// The last three parameters of every clEnqueue call.
struct Ordering {
  cl_uint count;
  const cl_event* wait_list;
  cl_event* event;
};

struct Command {
  cl_command_type type;
  std::function<void()> work;  // holds what it uses; throws if it fails; may be empty
  bool blocking = false;
};

class Event : public Handled<Event, cl_event, CL_INVALID_EVENT> {
 public:
  using Callback = void (*)(cl_event, cl_int, void*);

  // A user event has no queue.
  Event(std::shared_ptr<Context> context, std::shared_ptr<Queue> queue, Command command);

  const std::shared_ptr<Context>& context() const { return context_; }
  const std::shared_ptr<Queue>& queue() const { return queue_; }
  cl_command_type type() const { return command_.type; }
  cl_int status() const;
  // When it reached a status. Valid once it is complete.
  cl_ulong time_of(cl_int status) const { return times_.at(status); }

  void add_callback(cl_int status, Callback callback, void* data);
  // Moves on to a later status, or to an error. False if it had already ended.
  bool advance(cl_int status);
  // Returns the status with which it ended.
  cl_int wait() const;

 private:
  friend class Queue;
  friend class Worker;

  struct Listener {
    cl_int status;
    Callback callback;
    void* data;
  };
  struct Dependent {
    std::shared_ptr<Event> event;
    bool shares_failure;  // it named this event, and did not merely come later in the queue
  };

  bool has_ended() const { return status_ <= CL_COMPLETE; }
  void wait_for(Event& earlier, bool shares_failure);
  void release_dependents();
  void run();

  std::shared_ptr<Context> context_;
  std::shared_ptr<Queue> queue_;
  Command command_;
  cl_int status_;
  std::array<cl_ulong, 4> times_{};
  std::vector<Listener> listeners_;
  std::vector<Dependent> dependents_;
  unsigned awaited_ = 0;
  bool doomed_ = false;
  std::list<std::shared_ptr<Event>>::iterator place_;  // among its queue's unfinished commands
};

class Queue : public Handled<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  Queue(std::shared_ptr<Context> context, cl_command_queue_properties flags,
        std::vector<cl_queue_properties> properties);

  const std::shared_ptr<Context>& context() const { return context_; }
  cl_command_queue_properties flags() const { return flags_; }
  const std::vector<cl_queue_properties>& properties() const { return properties_; }

  void enqueue(Command command, Ordering ordering);
  void finish();
  // Waits for the commands that any queue of the context holds now.
  static void finish_all(const Context& context);

 private:
  friend class Event;

  bool admit(const std::shared_ptr<Event>& event, const std::vector<std::shared_ptr<Event>>& awaited);
  void throw_unreported_failure();

  std::shared_ptr<Context> context_;
  cl_command_queue_properties flags_;
  std::vector<cl_queue_properties> properties_;
  std::list<std::shared_ptr<Event>> unfinished_;
  Event* barrier_ = nullptr;  // the unfinished command that all later ones follow
  cl_int unreported_failure_ = CL_SUCCESS;
};

}  // namespace lanedb::icd
