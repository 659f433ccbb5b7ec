#include "target/core_file.h"

#include "base/error.h"
#include "target/target.h"

namespace lanedb {

StoredProcess* stored_process(Target* target) {
  return dynamic_cast<StoredProcess*>(target);
}

void refuse_to_change_core() {
  throw Error(ErrorKind::Unsupported,
              "You can't do that without a process to debug: a core file cannot change.");
}

}  // namespace lanedb
