// Starts CPython, and carries plain data between it and the debugger.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <deque>

#include "python/bridge.h"

namespace lanedb::python {
namespace {

using Kind = Datum::Kind;
using Failure = Outcome::Failure;

constexpr const char* kNativeName = "lanedb.native";
constexpr int kDeepestList = 64;
// Python gets a handler for this signal, so that SIGINT's stays the debugger's.
constexpr int kNudgeSignal = SIGURG;

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

// There is one Python in a process.
Primitives* primitives = nullptr;
pthread_t own_thread;
std::atomic<bool> is_in_python = false;
std::atomic<bool> is_nudging = false;
timer_t nudge_timer{};
PyObject* error_class = nullptr;
PyObject* memory_error_class = nullptr;

// A timer sends the signal, since one sent from SIGINT's handler would not end a wait that SIGINT restarts.
void make_nudge_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kNudgeSignal;
  event._sigev_un._tid = gettid();
  timer_create(CLOCK_MONOTONIC, &event, &nudge_timer);
}

void nudge_every(long nanoseconds) {
  const itimerspec period = {{0, nanoseconds}, {0, nanoseconds}};
  timer_settime(nudge_timer, 0, &period, nullptr);
}

void start_nudging() {
  if (!is_in_python) return;
  is_nudging = true;
  nudge_every(5'000'000);
}

// The debugger's own system calls must not be broken off.
void leave_python() {
  is_in_python = false;
  if (is_nudging.exchange(false)) nudge_every(0);
}

class Locked {
 public:
  Locked() : state_(PyGILState_Ensure()) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

std::shared_ptr<void>* native_of(PyObject* capsule) {
  return static_cast<std::shared_ptr<void>*>(PyCapsule_GetPointer(capsule, kNativeName));
}

PyObject* to_python(const Datum& datum);

PyObject* to_tuple(const std::vector<Datum>& items) {
  Owned tuple(PyTuple_New(static_cast<Py_ssize_t>(items.size())));
  for (std::size_t i = 0; tuple && i < items.size(); ++i) {
    PyObject* item = to_python(items[i]);
    if (item == nullptr) return nullptr;
    PyTuple_SET_ITEM(tuple.get(), static_cast<Py_ssize_t>(i), item);
  }
  return tuple.release();
}

PyObject* to_python(const Datum& datum) {
  const auto size = static_cast<Py_ssize_t>(datum.text.size());
  switch (datum.kind) {
    case Kind::None:
      break;
    case Kind::Bool:
      return PyBool_FromLong(datum.integer != 0);
    case Kind::Integer:
      return datum.integer < 0 ? PyLong_FromLongLong(static_cast<long long>(datum.integer))
                               : PyLong_FromUnsignedLongLong(static_cast<unsigned long long>(datum.integer));
    case Kind::Real:
      return PyFloat_FromDouble(datum.real);
    case Kind::Text:
      return PyUnicode_DecodeUTF8(datum.text.data(), size, "surrogateescape");
    case Kind::Bytes:
      return PyBytes_FromStringAndSize(datum.text.data(), size);
    case Kind::List:
      return to_tuple(datum.list);
    case Kind::Native:
      return PyCapsule_New(new std::shared_ptr<void>(datum.held), kNativeName,
                           [](PyObject* capsule) { delete native_of(capsule); });
    case Kind::Object:
      Py_INCREF(static_cast<PyObject*>(datum.held.get()));
      return static_cast<PyObject*>(datum.held.get());
  }
  Py_RETURN_NONE;
}

bool read_integer(PyObject* object, Datum& datum) {
  datum.kind = PyBool_Check(object) ? Kind::Bool : Kind::Integer;
  int overflow = 0;
  datum.integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow != 0) datum.integer = PyLong_AsUnsignedLongLong(object);
  return PyErr_Occurred() == nullptr;
}

bool read_text(PyObject* object, Datum& datum) {
  Owned bytes(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
  if (!bytes) return false;
  datum = {.kind = Kind::Text};
  datum.text.assign(PyBytes_AS_STRING(bytes.get()), PyBytes_GET_SIZE(bytes.get()));
  return true;
}

// False with a Python exception set.
bool from_python(PyObject* object, Datum& datum, int depth = 0) {
  if (object == Py_None) return true;
  if (PyLong_Check(object)) return read_integer(object, datum);
  if (PyUnicode_Check(object)) return read_text(object, datum);
  if (PyFloat_Check(object)) {
    datum = {.kind = Kind::Real, .real = PyFloat_AsDouble(object)};
  } else if (PyBytes_Check(object)) {
    datum.kind = Kind::Bytes;
    datum.text.assign(PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
  } else if (PyCapsule_IsValid(object, kNativeName) != 0) {
    datum = {.kind = Kind::Native, .held = *native_of(object)};
  } else if ((PyTuple_Check(object) || PyList_Check(object)) && depth < kDeepestList) {
    datum.kind = Kind::List;
    datum.list.resize(PySequence_Fast_GET_SIZE(object));
    for (std::size_t i = 0; i < datum.list.size(); ++i) {
      if (!from_python(PySequence_Fast_GET_ITEM(object, i), datum.list[i], depth + 1)) return false;
    }
  } else {
    Py_INCREF(object);
    datum.kind = Kind::Object;
    datum.held.reset(object, [](PyObject* held) {
      if (Py_IsInitialized() == 0) return;
      const Locked locked;
      Py_DECREF(held);
    });
  }
  return true;
}

PyObject* raise(const Outcome& outcome) {
  PyObject* kind = outcome.failure == Failure::Memory      ? memory_error_class
                   : outcome.failure == Failure::Interrupt ? PyExc_KeyboardInterrupt
                   : outcome.failure == Failure::Quit      ? PyExc_SystemExit
                                                           : error_class;
  if (const Owned message{to_python(outcome.value)}) PyErr_SetObject(kind, message.get());
  return nullptr;
}

PyObject* run_primitive(PyObject* index, PyObject* tuple) {
  if (pthread_equal(pthread_self(), own_thread) == 0) {
    PyErr_SetString(error_class, "Only the debugger's own thread may use it: call gdb.post_event.");
    return nullptr;
  }
  Datum arguments;
  if (!from_python(tuple, arguments)) return nullptr;
  const std::size_t which = PyLong_AsSize_t(index);
  // The script's other threads run meanwhile, as the program may for hours.
  PyThreadState* state = PyEval_SaveThread();
  leave_python();
  Outcome outcome = primitives->run(which, arguments.list);
  is_in_python = true;
  PyEval_RestoreThread(state);
  if (outcome.failure == Failure::None && primitives->is_interrupted())
    outcome = {{.kind = Kind::Text, .text = "Quit"}, Failure::Interrupt};
  return outcome.failure == Failure::None ? to_python(outcome.value) : raise(outcome);
}

PyObject* make_module() {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_lanedb", nullptr, -1};
  static const std::vector<std::string> names = primitives->names();
  static std::deque<PyMethodDef> methods;
  PyObject* module = PyModule_Create(&definition);
  if (module == nullptr) return nullptr;
  error_class = PyErr_NewException("gdb.error", PyExc_RuntimeError, nullptr);
  memory_error_class = PyErr_NewException("gdb.MemoryError", error_class, nullptr);
  PyObject_SetAttrString(module, "error", error_class);
  PyObject_SetAttrString(module, "MemoryError", memory_error_class);
  PyModule_AddIntConstant(module, "NUDGE_SIGNAL", kNudgeSignal);
  for (std::size_t i = 0; i < names.size(); ++i) {
    methods.push_back({names[i].c_str(), run_primitive, METH_VARARGS, nullptr});
    const Owned index(PyLong_FromSize_t(i));
    PyModule_AddObject(module, names[i].c_str(), PyCFunction_New(&methods.back(), index.get()));
  }
  return module;
}

Outcome take_exception() {
  Outcome outcome;
  outcome.failure = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0 ? Failure::Interrupt
                    : PyErr_ExceptionMatches(memory_error_class) != 0    ? Failure::Memory
                                                                         : Failure::Error;
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const Owned parts[] = {Owned(type), Owned(value), Owned(traceback)};
  if (const Owned text{PyObject_Str(value)}) read_text(text.get(), outcome.value);
  PyErr_Clear();
  return outcome;
}

// The tarball brings a whole Python, for machines without this release. Empty if the system's is in use.
std::string own_home() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "Py_Initialize"), &library) == 0) return "";
  const std::string path = library.dli_fname;
  const std::size_t end = path.rfind("/lanedb/python/lib/libpython");
  return end == std::string::npos ? "" : path.substr(0, end) + "/lanedb/python";
}

// Nothing in the environment has a say: not PYTHONHOME, not PATH, and not the locale.
PyStatus initialize() {
  PyPreConfig before;
  PyPreConfig_InitIsolatedConfig(&before);
  before.utf8_mode = 1;
  PyStatus status = Py_PreInitialize(&before);
  if (PyStatus_Exception(status) != 0) return status;
  PyImport_AppendInittab("_lanedb", make_module);
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  status = PyConfig_SetBytesString(&config, &config.program_name, LANEDB_PYTHON_PROGRAM);
  if (const std::string home = own_home(); !home.empty() && PyStatus_Exception(status) == 0)
    status = PyConfig_SetBytesString(&config, &config.home, home.c_str());
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  return status;
}

class CPython : public Plugin {
 public:
  explicit CPython(Owned entry) : entry_(std::move(entry)), state_(PyEval_SaveThread()) {
    make_nudge_timer();
    nudge = start_nudging;
  }

  ~CPython() override {
    PyEval_RestoreThread(state_);
    entry_.reset();
    Py_FinalizeEx();
  }

  Outcome call(const char* function, const std::vector<Datum>& arguments) noexcept override {
    const Locked locked;
    const bool was_in_python = is_in_python.exchange(true);
    const Owned callee(PyObject_GetAttrString(entry_.get(), function));
    const Owned tuple(callee ? to_tuple(arguments) : nullptr);
    const Owned result(tuple ? PyObject_CallObject(callee.get(), tuple.get()) : nullptr);
    Outcome outcome;
    if (!result || !from_python(result.get(), outcome.value)) outcome = take_exception();
    if (!was_in_python) leave_python();
    return outcome;
  }

 private:
  Owned entry_;
  PyThreadState* state_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) StartPlugin lanedb_start_python;

Plugin* lanedb_start_python(Primitives& debugger, const std::string& package_folder, std::string& problem) {
  primitives = &debugger;
  own_thread = pthread_self();
  if (const PyStatus status = initialize(); PyStatus_Exception(status) != 0) {
    problem = status.err_msg != nullptr ? status.err_msg : "it has refused to start";
    return nullptr;
  }
  const Owned native(PyImport_ImportModule("_lanedb"));
  const Owned folder(PyUnicode_DecodeFSDefault(package_folder.c_str()));
  const bool is_ready = native && folder && PyList_Insert(PySys_GetObject("path"), 0, folder.get()) == 0;
  Owned entry(is_ready ? PyImport_ImportModule("gdb._entry") : nullptr);
  if (entry) return new CPython(std::move(entry));
  problem = take_exception().value.text;
  return nullptr;
}

}  // namespace lanedb::python
