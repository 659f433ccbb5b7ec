#include "frontends/cli/view/source_text.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "frontends/cli/view/highlighter.h"
#include "frontends/cli/view/view_state.h"
#include "symbols/build_time.h"
#include "symbols/lookup.h"
#include "target/core_file.h"

namespace lanedb::cli {
namespace {

// A source file must not be able to command the terminal.
std::string with_visible_controls(std::string_view line) {
  std::string text;
  for (const char c : line) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < ' ' && c != '\t') || byte == 0x7f) {
      text += {'^', static_cast<char>(byte ^ 0x40)};
    } else {
      text += c;
    }
  }
  return text;
}

std::string plain_file_name(const Session& session, const SourceFile& file) {
  if (session.view->file_names == FileNames::Basename) return std::string(base_name(file.name));
  if (session.view->file_names == FileNames::Absolute)
    return session.debugger.sources().substituted(file.path);
  return file.name;
}

}  // namespace

SourceLine current_source_line(const Session& session) {
  const SourceLine current = session.view->source.current;
  return current.file != nullptr ? current : session.debugger.main_line();
}

std::string file_name_text(const Session& session, const SourceFile& file) {
  return session.console.styled(Style::File, plain_file_name(session, file));
}

std::string source_lines_text(Session& session, const SourceFile& file, int first, int last) {
  const std::shared_ptr<const SourceText> source = session.debugger.sources().text(file);
  const int count = static_cast<int>(source->lines.size());
  if (first > count) {
    throw Error(ErrorKind::NotFound, "Line number {} out of range; {} has {} lines.", first,
                plain_file_name(session, file), count);
  }
  session.view->last_missing_source.clear();
  first = std::max(first, 1);
  std::optional<Highlighter> highlighter;
  if (session.view->highlights_source && session.console.shows_colour()) {
    highlighter.emplace(session.console, file.name);
    for (int number = 1; number < first; ++number) highlighter->skip(source->lines[number - 1]);
  }
  std::string text;
  for (int number = first; number <= std::min(last, count); ++number) {
    check_interrupt();
    const std::string line = with_visible_controls(source->lines[number - 1]);
    text += fmt::format("{}\t{}\n", number, highlighter ? highlighter->colour(line) : line);
  }
  return text;
}

std::string source_line_text(Session& session, SourceLine line) {
  try {
    return source_lines_text(session, *line.file, line.line, line.line);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    if (std::string_view(error.what()).starts_with("Line number ")) return fmt::format("{}\n", error.what());
    if (std::exchange(session.view->last_missing_source, line.file->path) == line.file->path)
      return fmt::format("{}\tin {}\n", line.line, file_name_text(session, *line.file));
    return fmt::format("{}\t{}\n", line.line, error.what());
  }
}

void warn_if_source_is_newer(Session& session, const SourceFile& file, const Module* module) {
  if (module == nullptr) return;
  std::int64_t modified = 0;
  try {
    modified = session.debugger.sources().text(file)->modified;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  // A checkout or a copy gives files their times in any order, within about a second.
  constexpr std::int64_t kSecond = 1'000'000'000;
  const StoredProcess* core = open_core_file(session.debugger);
  const auto is_newer_than = [&](const Module& code) {
    // Code in a core file was compiled before that was written, however lately it was loaded here.
    if (core != nullptr && code.image().contents) return modified > core->written;
    return code.image().contents ? modified > build_time(code)
                                 : modified / kSecond > build_time(code) / kSecond;
  };
  // A SYCL kernel is loaded at run time, but was compiled along with the program.
  const Module* program = session.debugger.host().modules().executable();
  if (module->image().contents && program != nullptr && is_newer_than(*program) &&
      !file.name.ends_with(".py") && !find_source_files(*program, file.path).empty())
    module = program;
  if (!is_newer_than(*module) ||
      !session.view->sources_warned_of.insert(fmt::format("{} {}", modified, file.path)).second)
    return;
  session.console.warning(module->image().contents ? "Source file has changed since this code was compiled."
                                                   : "Source file is more recent than executable.");
}

}  // namespace lanedb::cli
