// Precompiled for the layers of a sanitizer build that use the debugger.
#include "cmake/sanitize/values.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "expr/expression.h"
#include "frontends/cli/view/session.h"
#include "runtimes/runtime.h"
#include "values/format.h"
