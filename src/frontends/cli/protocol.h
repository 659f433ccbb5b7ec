#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace lanedb::cli {

struct Session;

// Takes the place of the prompt, for `--interpreter`. It is made before the flags' commands run.
class Protocol {
 public:
  virtual ~Protocol() = default;
  // Returns, or throws QuitRequest, when the client has finished.
  virtual void serve() = 0;
};

using Protocols = std::map<std::string, std::function<std::unique_ptr<Protocol>(Session&)>>;

}  // namespace lanedb::cli
