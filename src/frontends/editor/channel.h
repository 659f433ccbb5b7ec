#pragma once

#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace lanedb::editor {

// In bytes.
std::size_t longest_message();
// The problem of one that is longer.
std::string too_long_message();
// Removes a byte-order mark from the front.
void drop_byte_order_mark(std::string& text);

// What a message needs of a program that is running.
enum class Urgency {
  Waits,  // nothing: it is answered at the next stop
  Brief,  // to be held for a moment
  Pause,  // to stop
  End,    // to stop, because the session is over
};

struct Message {
  std::string text;
  std::string problem;  // if set, the message was too long or badly framed, and `text` is not all of it
  bool is_end = false;  // the client has closed its side
};

// How a protocol looks on the wire. It is used under the channel's lock, by either thread.
class Dialect {
 public:
  virtual ~Dialect() = default;
  // Removes the first message from `input`, if all of it is there.
  virtual std::optional<Message> take_message(std::string& input) = 0;
  virtual Urgency urgency(const Message& message, bool is_first) = 0;
  // The bytes to send for something that the program, or else a shell command, has written.
  virtual std::string wrap_output(std::string_view text, bool is_from_program) = 0;
};

// The debugger's standard input and output, taken over so that nothing else can touch them. A thread reads
// the client's messages and passes on what the program writes.
class Channel {
 public:
  explicit Channel(Dialect& dialect);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // A terminal for the program. What it writes there reaches the client; reading gives end of file.
  const std::string& terminal() const { return terminal_; }
  // Waits. A termination signal gives the end.
  Message next();
  // The first one of exactly that urgency.
  std::optional<Message> take(Urgency urgency);
  Urgency most_urgent();
  // Whatever the program has written so far goes first.
  void send(const std::function<std::string()>& make_bytes);
  // From now on, a message of at least that urgency interrupts the debugger.
  void interrupt_from(Urgency least);
  // Also withdraws an interrupt that came too late.
  void stop_interrupting();

 private:
  void open_terminal();
  void read_until_closed();
  bool read_input();
  void pass_on_output();
  void write_all(std::string_view bytes);
  Urgency find_most_urgent();
  void interrupt_if_urgent();
  void leave_terminal_open();

  Dialect& dialect_;
  int input_ = -1;
  int output_ = -1;
  int own_errors_ = -1;
  int program_output_ = -1;
  int program_side_ = -1;  // held, so that the terminal lasts from run to run
  int shell_output_ = -1;
  int arrival_ = -1;
  int closing_ = -1;
  std::string terminal_;

  std::mutex mutex_;
  std::string unread_;
  std::deque<Message> messages_;
  std::array<std::string, 2> split_characters_;
  std::optional<Urgency> interrupts_from_;
  bool has_interrupted_ = false;
  bool is_broken_ = false;
  std::thread reader_;
};

}  // namespace lanedb::editor
