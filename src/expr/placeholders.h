#pragma once

#include <span>

#include "expr/extension.h"

namespace lanedb {

// What an Extension can also be, if some globals of the host only stand for variables that are elsewhere.
class Placeholders {
 public:
  virtual ~Placeholders() = default;

  virtual bool is_placeholder(const VariableRef& global) const = 0;
  // Throws if the real one cannot be reached.
  virtual Value real_variable(const VariableRef& placeholder, const Viewpoint& viewpoint) const = 0;

  // Null for an ordinary global.
  static const Placeholders* of(const VariableRef& global, std::span<const Extension* const> extensions) {
    for (const Extension* extension : extensions) {
      const auto* placeholders = dynamic_cast<const Placeholders*>(extension);
      if (placeholders && placeholders->is_placeholder(global)) return placeholders;
    }
    return nullptr;
  }
};

}  // namespace lanedb
