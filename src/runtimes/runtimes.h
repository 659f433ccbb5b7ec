#pragma once

#include <memory>
#include <vector>

#include "runtimes/runtime.h"

namespace lanedb {

// Every runtime, asked as one.
class Runtimes {
 public:
  void add(std::unique_ptr<Runtime> runtime);
  const std::vector<std::unique_ptr<Runtime>>& all() const { return runtimes_; }
  std::span<const Extension* const> extensions() const { return extensions_; }

  CodeRole role(const CodePlace& place) const;
  // Of the frame's function or symbol; empty if it has neither.
  std::string frame_name(const Frame& frame) const;
  // With parameters, as breakpoints show it.
  std::string location_name(const CodeLocation& location) const;
  std::optional<std::string> source_text(const SourceFile& file) const;
  // Asks a device first. A frame that cannot tell, such as a built-in's, gets the answer of its caller in the
  // kernel.
  WorkItemAnswer work_item(const Frame& frame) const;
  // "{5, 2, 0}", and the language's own id after it where that differs.
  std::string describe(const Frame& frame, const WorkItem& item) const;
  Resolution resolve(const LocationSpec& spec, const Module& module) const;

  RuntimeOptions options;

 private:
  std::optional<std::string> function_name(const CodePlace& place) const;

  std::vector<std::unique_ptr<Runtime>> runtimes_;
  std::vector<const Extension*> extensions_;
};

}  // namespace lanedb
