#pragma once

#include "frontends/dap/json.h"
#include "frontends/editor/channel.h"

namespace lanedb::dap {

// Messages that follow a Content-Length header.
class Wire : public editor::Dialect {
 public:
  std::optional<editor::Message> take_message(std::string& input) override;
  editor::Urgency urgency(const editor::Message& message, bool is_first) override;
  std::string wrap_output(std::string_view text, bool is_from_program) override;

  // Gives the message its number. Call it only inside Channel::send.
  std::string wrap(Object message);

 private:
  std::optional<editor::Message> skip_to_header(std::string& input);

  std::int64_t last_number_ = 0;
  std::size_t to_discard_ = 0;
  bool is_lost_ = false;
};

Object make_event(std::string_view name, const Object& body);

}  // namespace lanedb::dap
