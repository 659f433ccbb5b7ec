#include "frontends/cli/interpreter/rank_output.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "frontends/cli/interpreter/rank.h"

namespace lanedb::cli {
namespace {

// Open MPI passes on whatever one read of 4 KB brings, whole lines or not. So we write less than that at a
// time, and the ranks of a node take turns, each until its lines have been read.
constexpr std::size_t kPieceSize = 3000;
constexpr std::chrono::milliseconds kLongestTurn{200};
constexpr std::chrono::milliseconds kLongestWaitForTurn{5000};
constexpr int kMostStalls = 5;

bool is_launcher_running() {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", launcher_process())), status);
  const std::size_t name_end = status.rfind(')');
  return name_end != std::string::npos && status.compare(name_end, 3, ") R") == 0;
}

bool wait_until_read(int file) {
  struct stat status {};
  if (fstat(file, &status) == 0 && S_ISFIFO(status.st_mode)) {
    return wait_until(
        [file] {
          int unread = 0;
          return ioctl(file, FIONREAD, &unread) != 0 || unread == 0;
        },
        kLongestTurn);
  }
  if (isatty(file) == 0) return true;
  // A pseudo-terminal does not say how much is unread, but its reader sleeps once it has everything. The
  // kernel takes a moment to wake it.
  usleep(200);
  return wait_until([] { return !is_launcher_running(); }, kLongestTurn);
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(file, text.data(), text.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) text.remove_prefix(count);
  }
  return true;
}

}  // namespace

void RankOutput::set_marked(bool is_marked) {
  if (is_marked == is_marked_) return;
  std::fflush(stdout);
  finish();
  is_marked_ = is_marked;
  if (!turn_) turn_.emplace(NodeLock::Purpose::Writing);
}

void RankOutput::write(std::string_view text, bool is_error) {
  Stream& stream = is_error ? errors_ : output_;
  while (!text.empty()) {
    if (stream.pending.empty() || stream.pending.back() == '\n')
      stream.pending += fmt::format("[rank {}] ", rank_number());
    const std::size_t end = text.find('\n');
    const std::string_view part = text.substr(0, end == std::string_view::npos ? end : end + 1);
    stream.pending += part;
    text.remove_prefix(part.size());
  }
  if (stream.pending.ends_with('\n') && (is_error || stream.pending.size() >= 4 * kPieceSize))
    send_lines(stream);
}

void RankOutput::flush() {
  send_lines(output_);
  send_lines(errors_);
}

void RankOutput::finish() {
  for (Stream* stream : {&output_, &errors_})
    if (!stream->pending.empty() && stream->pending.back() != '\n') stream->pending += '\n';
  flush();
}

void RankOutput::send_lines(Stream& stream) {
  std::string_view rest = stream.pending;
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    if (end < kPieceSize) end = rest.rfind('\n', kPieceSize);
    send(stream, rest.substr(0, end + 1));
  }
  stream.pending.erase(0, stream.pending.size() - rest.size());
}

void RankOutput::send(Stream& stream, std::string_view lines) {
  const bool is_patient = stream.stalls < kMostStalls;
  const bool has_turn = is_patient && wait_until([this] { return turn_->try_to_own(); }, kLongestWaitForTurn);
  if (!write_all(stream.file, lines) && &stream == &output_) is_broken_ = true;
  if (is_patient) stream.stalls = has_turn && wait_until_read(stream.file) ? 0 : stream.stalls + 1;
  turn_->release();
}

RankOutput& rank_output() {
  static RankOutput output;
  return output;
}

}  // namespace lanedb::cli
