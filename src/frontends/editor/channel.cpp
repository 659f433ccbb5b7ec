#include "frontends/editor/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/input_limits.h"
#include "base/interrupt.h"
#include "base/last_resort.h"
#include "frontends/cli/interpreter/signals.h"

namespace lanedb::editor {
namespace {

constexpr std::size_t kChunk = 65536;

int checked(int result, std::string_view what) {
  if (result < 0) throw_system_error(what);
  return result;
}

int private_copy(int stream) {
  return checked(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "standard streams");
}

// How many bytes at the end are the beginning of a UTF-8 character.
std::size_t unfinished_bytes(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    const auto length =
        static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[text.size() - back])));
    if (length != 1) return length > back && length <= 4 ? back : 0;
  }
  return 0;
}

}  // namespace

std::size_t longest_message() {
  return input_limits.max_message_size;
}

std::string too_long_message() {
  return fmt::format("The message is longer than {} bytes (max-message-size).", longest_message());
}

void drop_byte_order_mark(std::string& text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (text.starts_with(kMark)) text.erase(0, kMark.size());
}

Channel::Channel(Dialect& dialect)
    : dialect_(dialect),
      input_(private_copy(STDIN_FILENO)),
      output_(private_copy(STDOUT_FILENO)),
      own_errors_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      arrival_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")),
      closing_(checked(eventfd(0, EFD_CLOEXEC), "eventfd")) {
  open_terminal();
  const int nothing = checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  shell_output_ = ends[0];
  fcntl(shell_output_, F_SETFL, O_NONBLOCK);
  dup2(nothing, STDIN_FILENO);
  dup2(ends[1], STDOUT_FILENO);
  dup2(ends[1], STDERR_FILENO);
  close(nothing);
  close(ends[1]);
  reader_ = std::thread([this] { read_until_closed(); });
}

Channel::~Channel() {
  eventfd_write(closing_, 1);
  reader_.join();
  stop_interrupting();
  dup2(own_errors_, STDERR_FILENO);
  for (const int stream : {input_, output_, own_errors_, program_side_, shell_output_, arrival_, closing_})
    close(stream);
  leave_terminal_open();
  close(program_output_);
}

void Channel::open_terminal() {
  program_output_ = checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK), "/dev/ptmx");
  checked(unlockpt(program_output_), "/dev/ptmx");
  terminal_ = ptsname(program_output_);
  program_side_ = checked(open(terminal_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC), terminal_);
  termios modes{};
  tcgetattr(program_side_, &modes);
  cfmakeraw(&modes);
  modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
  tcsetattr(program_side_, TCSANOW, &modes);
}

// A program that was let go would die with its terminal, so a child reads that until the program closes it.
void Channel::leave_terminal_open() {
  pollfd terminal = {program_output_, POLLIN, 0};
  poll(&terminal, 1, 0);
  if ((terminal.revents & POLLHUP) != 0 || fork() != 0) return;
  setsid();
  dup2(program_output_, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  fcntl(STDIN_FILENO, F_SETFL, 0);
  for (std::array<char, 4096> discarded{}; read(STDIN_FILENO, discarded.data(), discarded.size()) > 0;) {
  }
  _exit(0);
}

void Channel::read_until_closed() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const CrashStack crash_stack;
  std::array<pollfd, 5> sources{{{closing_, POLLIN, 0},
                                 {input_, POLLIN, 0},
                                 {output_, 0, 0},
                                 {program_output_, POLLIN, 0},
                                 {shell_output_, POLLIN, 0}}};
  auto& [closing, input, output, program, shell] = sources;
  while (poll(sources.data(), sources.size(), -1) < 0 || closing.revents == 0) {
    const std::lock_guard lock(mutex_);
    if (input.revents != 0 && !read_input()) input.fd = -1;
    if (output.revents != 0) {
      is_broken_ = true;
      output.fd = -1;
    }
    if (program.revents != 0 || shell.revents != 0) pass_on_output();
    if (input.revents == 0 && output.revents == 0) continue;
    eventfd_write(arrival_, 1);
    interrupt_if_urgent();
  }
}

bool Channel::read_input() {
  std::array<char, kChunk> chunk;
  const ssize_t size = read(input_, chunk.data(), chunk.size());
  if (size < 0 && (errno == EINTR || errno == EAGAIN)) return true;
  // The last line of a script may lack its ending.
  unread_ += size > 0 ? std::string_view(chunk.data(), size) : unread_.empty() ? "" : "\n";
  while (std::optional<Message> message = dialect_.take_message(unread_))
    messages_.push_back(std::move(*message));
  if (size <= 0) messages_.push_back({.is_end = true});
  return size > 0;
}

void Channel::pass_on_output() {
  // More than a terminal or a pipe holds, yet a program that never stops writing cannot keep the lock.
  constexpr std::size_t kMostAtOnce = 2 * kChunk;
  for (const bool is_program : {true, false}) {
    std::string& held = split_characters_.at(is_program ? 0 : 1);
    std::string text = held;
    std::array<char, kChunk> chunk;
    for (ssize_t size = 0;
         text.size() < kMostAtOnce &&
         (size = read(is_program ? program_output_ : shell_output_, chunk.data(), chunk.size())) > 0;)
      text.append(chunk.data(), size);
    held = text.substr(text.size() - unfinished_bytes(text));
    text.resize(text.size() - held.size());
    if (!text.empty()) write_all(dialect_.wrap_output(text, is_program));
  }
}

void Channel::write_all(std::string_view bytes) {
  while (!bytes.empty() && !is_broken_) {
    const ssize_t size = write(output_, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (pollfd room = {output_, POLLOUT, 0}; errno == EAGAIN) {
      poll(&room, 1, -1);
    } else {
      is_broken_ = errno != EINTR;
    }
  }
}

void Channel::send(const std::function<std::string()>& make_bytes) {
  const std::lock_guard lock(mutex_);
  pass_on_output();
  write_all(make_bytes());
}

Message Channel::next() {
  while (true) {
    // An interrupt that finds nothing going on is not meant for the next command.
    take_interrupt();
    if (const std::lock_guard lock(mutex_); is_broken_ || cli::termination_requested()) {
      return {.is_end = true};
    } else if (!messages_.empty()) {
      Message message = messages_.front();
      if (!message.is_end) messages_.pop_front();
      return message;
    }
    std::array<pollfd, 2> sources{{{arrival_, POLLIN, 0}, {interrupt_fd(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), -1);
    eventfd_t count = 0;
    eventfd_read(arrival_, &count);
  }
}

std::optional<Message> Channel::take(Urgency urgency) {
  const std::lock_guard lock(mutex_);
  for (auto message = messages_.begin(); message != messages_.end(); ++message) {
    if (dialect_.urgency(*message, message == messages_.begin()) != urgency) continue;
    Message taken = std::move(*message);
    messages_.erase(message);
    return taken;
  }
  return std::nullopt;
}

Urgency Channel::most_urgent() {
  const std::lock_guard lock(mutex_);
  return find_most_urgent();
}

Urgency Channel::find_most_urgent() {
  Urgency most = is_broken_ || cli::termination_requested() ? Urgency::End : Urgency::Waits;
  for (const Message& message : messages_)
    most = std::max(most, dialect_.urgency(message, &message == &messages_.front()));
  return most;
}

void Channel::interrupt_if_urgent() {
  if (!interrupts_from_ || find_most_urgent() < *interrupts_from_) return;
  has_interrupted_ = true;
  request_interrupt();
}

void Channel::interrupt_from(Urgency least) {
  const std::lock_guard lock(mutex_);
  interrupts_from_ = least;
  interrupt_if_urgent();
}

void Channel::stop_interrupting() {
  const std::lock_guard lock(mutex_);
  interrupts_from_.reset();
  if (std::exchange(has_interrupted_, false)) take_interrupt();
}

}  // namespace lanedb::editor
