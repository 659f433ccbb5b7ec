#pragma once

#include <memory>

#include "control/focus.h"
#include "control/inferior.h"
#include "control/observer.h"
#include "expr/context.h"
#include "values/format.h"

namespace lanedb {

class Runtimes;

// What run control needs from the session around it.
class Services {
 public:
  virtual ~Services() = default;

  virtual Inferiors& inferiors() = 0;
  virtual const Runtimes& runtimes() = 0;
  virtual Observer& observer() = 0;
  virtual std::unique_ptr<EvalContext> context(const Focus& focus) = 0;
  // Names are looked up at `place`, wherever the focus stands. It need have no thread.
  virtual std::unique_ptr<EvalContext> context_at(const Focus& focus, const LookupContext& place) = 0;
  virtual const PrintOptions& print_options() = 0;
};

}  // namespace lanedb
