// The API of queues and events.
#include "device/icd/queue.h"

namespace lanedb::icd {
namespace {

cl_command_queue make_queue(cl_context handle, cl_device_id device, cl_command_queue_properties flags,
                            std::vector<cl_queue_properties> properties) {
  constexpr cl_bitfield on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  constexpr cl_bitfield on_host = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  auto context = Context::from(handle);
  check_device(device);
  require((flags & ~(on_device | on_host)) == 0, CL_INVALID_VALUE);
  require((flags & on_device) == 0, CL_INVALID_QUEUE_PROPERTIES);
  return std::make_shared<Queue>(std::move(context), flags, std::move(properties))->publish();
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags) {
  return make_queue(context, device, flags, {});
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* given) {
  const std::vector<cl_queue_properties> properties = copy_properties(given);
  cl_command_queue_properties flags = 0;
  for (std::size_t i = 0; i + 1 < properties.size(); i += 2) {
    const cl_queue_properties name = properties[i];
    require(name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_PRIORITY_KHR || name == CL_QUEUE_THROTTLE_KHR,
            CL_INVALID_VALUE);
    if (name == CL_QUEUE_PROPERTIES) flags = properties[i + 1];
  }
  return make_queue(context, device, flags, properties);
}

void describe_queue(cl_command_queue handle, cl_command_queue_info name, Answer answer) {
  const auto queue = Queue::from(handle);
  // clang-format off
  switch (name) {
    case CL_QUEUE_CONTEXT: return answer.as<cl_context>(queue->context()->handle());
    case CL_QUEUE_DEVICE: return answer.as<cl_device_id>(the_device());
    case CL_QUEUE_REFERENCE_COUNT: return answer.as<cl_uint>(queue->references());
    case CL_QUEUE_PROPERTIES: return answer.as<cl_command_queue_properties>(queue->flags());
    case CL_QUEUE_PROPERTIES_ARRAY: return answer.list(queue->properties());
    case CL_QUEUE_DEVICE_DEFAULT: return answer.as<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE: throw Failure{CL_INVALID_COMMAND_QUEUE};
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

// Commands are submitted as they are enqueued.
void flush(cl_command_queue queue) {
  Queue::from(queue);
}

void finish(cl_command_queue queue) {
  Queue::from(queue)->finish();
}

template <cl_command_type type>
void enqueue_empty(cl_command_queue queue, cl_uint count, const cl_event* wait_list, cl_event* event) {
  Queue::from(queue)->enqueue({type, {}}, {count, wait_list, event});
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
  require(event != nullptr, CL_INVALID_VALUE);
  enqueue_empty<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_barrier(cl_command_queue queue) {
  enqueue_empty<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
}

void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* events) {
  require(count > 0 && events, CL_INVALID_VALUE);
  enqueue_empty<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

cl_event create_user_event(cl_context context) {
  return std::make_shared<Event>(Context::from(context), nullptr, Command{CL_COMMAND_USER, {}})->publish();
}

void set_user_event_status(cl_event handle, cl_int status) {
  const auto event = Event::from(handle);
  require(event->type() == CL_COMMAND_USER, CL_INVALID_EVENT);
  require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  require(event->advance(status), CL_INVALID_OPERATION);
}

void set_event_callback(cl_event handle, cl_int status, Event::Callback callback, void* data) {
  const auto event = Event::from(handle);
  require(callback && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  event->add_callback(status, callback, data);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
  require(count > 0, CL_INVALID_VALUE);
  std::vector<std::shared_ptr<Event>> events;
  for (cl_event handle : list_of(count, handles)) {
    events.push_back(Event::from(handle));
    require(events.back()->context() == events.front()->context(), CL_INVALID_CONTEXT);
  }
  bool succeeded = true;
  for (const auto& event : events) succeeded &= event->wait() == CL_COMPLETE;
  require(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void describe_event(cl_event handle, cl_event_info name, Answer answer) {
  const auto event = Event::from(handle);
  // clang-format off
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return answer.as<cl_command_queue>(event->queue() ? event->queue()->handle() : nullptr);
    case CL_EVENT_CONTEXT: return answer.as<cl_context>(event->context()->handle());
    case CL_EVENT_COMMAND_TYPE: return answer.as<cl_command_type>(event->type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer.as<cl_int>(event->status());
    case CL_EVENT_REFERENCE_COUNT: return answer.as<cl_uint>(event->references());
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

void describe_times(cl_event handle, cl_profiling_info name, Answer answer) {
  const auto event = Event::from(handle);
  require(event->queue() && (event->queue()->flags() & CL_QUEUE_PROFILING_ENABLE) != 0,
          CL_PROFILING_INFO_NOT_AVAILABLE);
  require(event->status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE);
  // clang-format off
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return answer.as<cl_ulong>(event->time_of(CL_QUEUED));
    case CL_PROFILING_COMMAND_SUBMIT: return answer.as<cl_ulong>(event->time_of(CL_SUBMITTED));
    case CL_PROFILING_COMMAND_START: return answer.as<cl_ulong>(event->time_of(CL_RUNNING));
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return answer.as<cl_ulong>(event->time_of(CL_COMPLETE));
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

}  // namespace

void add_queue_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clCreateCommandQueue = entry<create_queue>;
  core.clCreateCommandQueueWithProperties = entry<create_queue_with_properties>;
  core.clRetainCommandQueue = entry<Queue::retain_handle>;
  core.clReleaseCommandQueue = entry<Queue::release_handle>;
  core.clGetCommandQueueInfo = query<describe_queue, cl_command_queue, cl_command_queue_info>;
  core.clFlush = entry<flush>;
  core.clFinish = entry<finish>;
  core.clEnqueueMarkerWithWaitList = entry<enqueue_empty<CL_COMMAND_MARKER>>;
  core.clEnqueueBarrierWithWaitList = entry<enqueue_empty<CL_COMMAND_BARRIER>>;
  core.clEnqueueMarker = entry<enqueue_marker>;
  core.clEnqueueBarrier = entry<enqueue_barrier>;
  core.clEnqueueWaitForEvents = entry<enqueue_wait>;
  entries.extend("clCreateCommandQueueWithPropertiesKHR", core.clCreateCommandQueueWithProperties);
}

void add_event_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clCreateUserEvent = entry<create_user_event>;
  core.clSetUserEventStatus = entry<set_user_event_status>;
  core.clSetEventCallback = entry<set_event_callback>;
  core.clRetainEvent = entry<Event::retain_handle>;
  core.clReleaseEvent = entry<Event::release_handle>;
  core.clWaitForEvents = entry<wait_for_events>;
  core.clGetEventInfo = query<describe_event, cl_event, cl_event_info>;
  core.clGetEventProfilingInfo = query<describe_times, cl_event, cl_profiling_info>;
}

}  // namespace lanedb::icd
