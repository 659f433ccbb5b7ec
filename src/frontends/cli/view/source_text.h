#pragma once

#include <string>

#include "frontends/cli/view/session.h"
#include "symbols/source.h"

namespace lanedb {
class Module;
}

namespace lanedb::cli {

// What a bare line number or an offset counts from: the line last shown, or else the start of `main`. Its
// file is null if there is none.
SourceLine current_source_line(const Session& session);
// As `filename-display` says, and with colour.
std::string file_name_text(const Session& session, const SourceFile& file);
// "12\t  x = 1;\n" for each line from `first` to `last` that the file has. Throws if it is missing.
std::string source_lines_text(Session& session, const SourceFile& file, int first, int last);
// The same for one line. If it cannot be shown, the text says why.
std::string source_line_text(Session& session, SourceLine line);
// Once for each version of a file.
void warn_if_source_is_newer(Session& session, const SourceFile& file, const Module* module);

}  // namespace lanedb::cli
