// MI and DAP, through the real servers. Whatever they are sent, what they answer must be well formed.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/input_limits.h"
#include "base/text.h"
#include "frontends/dap/server.h"
#include "frontends/dap/wire.h"
#include "frontends/mi/server.h"
#include "fuzz/sandbox.h"
#include "fuzz/target.h"

namespace lanedb::fuzz {
namespace {

void replace_stream(int stream, std::string_view contents) {
  const int file = memfd_create("stream", 0);
  require(pwrite(file, contents.data(), contents.size(), 0) == std::ssize(contents), "memory can be written");
  dup2(file, stream);
  close(file);
}

// Returns all that the server has sent.
template <typename Server, typename Table, typename... Arguments>
std::string converse(const std::string& input, Table Server::*table, Arguments... arguments) {
  replace_stream(STDIN_FILENO, input);
  replace_stream(STDOUT_FILENO, "");
  const int output = dup(STDOUT_FILENO);
  try {
    Sandbox sandbox;
    Server server(sandbox.session, arguments...);
    std::erase_if(server.*table, [](const auto& entry) { return !is_allowed(entry.first); });
    server.serve();
  } catch (const cli::QuitRequest&) {
    // The input has ended the session.
  }
  std::string sent(lseek(output, 0, SEEK_END), '\0');
  require(pread(output, sent.data(), sent.size(), 0) == std::ssize(sent), "memory can be read");
  close(output);
  // A server survives a failed CHECK, and says so.
  const std::size_t bug = sent.find("Internal error");
  if (bug != std::string::npos) require(contains(input, "Internal error"), sent.substr(bug, 300));
  return sent;
}

bool is_mi_record(std::string_view line) {
  if (line == "(gdb) ") return true;
  mi::take_token(line);
  if (line.empty() || !contains("^*=~@&", line.substr(0, 1))) return false;
  bool is_in_string = false;
  int depth = 0;
  for (std::size_t i = 0; i < line.size(); i += line[i] == '\\' ? 2 : 1) {
    if (line[i] < ' ' || line[i] > '~') return false;
    if (line[i] == '"') is_in_string = !is_in_string;
    if (!is_in_string) depth += (line[i] == '{' || line[i] == '[') - (line[i] == '}' || line[i] == ']');
  }
  return !is_in_string && depth == 0;
}

void talk_mi(const std::string& input) {
  const std::string sent = converse(input, &mi::Server::commands, 3);
  for (const std::string_view line : split(std::string_view(sent).substr(0, sent.size() - 1), '\n'))
    require(is_mi_record(line), fmt::format("MI sends only records, not {}", line));
}

// The bytes arrive `piece` at a time.
std::vector<editor::Message> dap_messages(std::string_view bytes, std::size_t piece) {
  dap::Wire wire;
  std::vector<editor::Message> messages;
  std::string unread;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    unread += bytes.substr(at, piece);
    while (std::optional<editor::Message> message = wire.take_message(unread)) {
      wire.urgency(*message, true);
      messages.push_back(std::move(*message));
    }
  }
  return messages;
}

void frame_dap(const std::string& input) {
  const auto is_same = [](const auto& a, const auto& b) {
    return a.text == b.text && a.problem == b.problem;
  };
  const std::vector<editor::Message> whole = dap_messages(input, input.size()), cut = dap_messages(input, 7);
  require(std::equal(whole.begin(), whole.end(), cut.begin(), cut.end(), is_same),
          "messages do not depend on how the bytes arrive");
}

// Each line is a request's name and then its arguments.
std::string framed(std::string_view lines) {
  std::string bytes;
  for (std::string_view line : split(trim(lines), '\n')) {
    const std::string_view name = take_word(line);
    const std::string body =
        fmt::format(R"({{"seq":1,"type":"request","command":"{}","arguments":{}}})", name, line);
    bytes += fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
  }
  return bytes;
}

void talk_dap(const std::string& input) {
  const std::string sent = converse(framed(input), &dap::Server::requests);
  // The limits are for what the client sends.
  input_limits.max_message_depth = 100;
  input_limits.max_message_size = 1 << 30;
  for (const editor::Message& message : dap_messages(sent, sent.size())) {
    try {
      dap::Arguments::parse(message.text).text("type");
    } catch (const Error&) {
      require(false, fmt::format("DAP sends only messages, not {}", message.text));
    }
  }
}

std::vector<std::string> framing_seeds() {
  const std::string pause = framed("pause {}");
  return {pause + framed("threads {}"), "Content-Type: x\r\n" + pause + "\r\njunk\r\n\r\n" + pause,
          "\xEF\xBB\xBF" + pause + "\r\n\xEF\xBB\xBF\xEF\xBB\xBF" + pause +
              "content-length: 99999999999\r\n\r\n{}"};
}

}  // namespace

void add_editor_targets(FuzzTargets& targets) {
  targets.push_back({"mi", Shape::Text, talk_mi, [] { return seed_paragraphs("mi"); }});
  targets.push_back({"dap", Shape::Text, talk_dap, [] { return seed_paragraphs("dap"); }});
  targets.push_back({"dap-framing", Shape::Text, frame_dap, framing_seeds});
}

}  // namespace lanedb::fuzz
