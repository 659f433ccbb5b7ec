// Precompiled for the layers of a sanitizer build that work with values.
#include "base/error.h"
#include "base/text.h"
#include "cmake/sanitize/standard.h"
#include "stack/stack.h"
#include "symbols/debug_info.h"
#include "target/target.h"
#include "values/convert.h"
#include "values/parts.h"
