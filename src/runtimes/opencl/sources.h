#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/opencl/fingerprint.h"
#include "runtimes/runtime.h"

namespace lanedb::opencl {

// The text of OpenCL C programs, which runtimes compile under a made-up name and then throw away.
//
// Texts are copied as the program hands them to the runtime, and tied to modules by following each build. One
// is given out only if it also fits the module's debug information, and no other text could be meant.
class Sources {
 public:
  void begin_process(bool is_launched);
  void end_process() { program_ = {}; }
  // For the ICD loader or a runtime's library: where to observe.
  std::vector<Pc> watch_api(const Module& library);
  void on_observed(const Frame& top);
  // For a module of kernels that has debug information.
  void add_module(const Module& module, const Viewpoint& program);

  // Null if it is not known for sure.
  const std::string* text_of(const SourceFile& file) const;
  // The files of the module whose text is known.
  std::vector<const SourceFile*> recovered_files(const Module& module) const;
  // Whether the module was built from the same code as its program's text, but laid out on other lines.
  bool is_stale(const Module& module) const;

 private:
  using Text = std::shared_ptr<const std::string>;
  struct Kernels {
    const Module* module = nullptr;
    std::vector<Text> suspects;  // the texts that it may have been built from; empty if it could be any
  };

  void capture(const Frame& top);
  void note_build(const Frame& top);
  Text find_text(const Kernels& kernels, const Unit& unit, const SourceFile& file) const;

  Viewpoint program_;
  bool is_launched_ = false;
  std::map<Pc, void (Sources::*)(const Frame&)> observed_;
  std::vector<Text> captured_;
  std::map<std::uint64_t, Text> programs_;  // by their handles, as of their last build
  std::map<ThreadId, Text> last_builds_;    // that no module has come of yet
  std::vector<Kernels> kernels_;
  mutable std::map<const SourceFile*, Text> answers_;
};

}  // namespace lanedb::opencl
