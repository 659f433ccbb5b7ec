#include "debugger/assigned.h"

#include <algorithm>

#include "arch/architecture.h"
#include "stack/stack.h"
#include "target/target.h"

namespace lanedb {
namespace {

constexpr int kLongestInitializer = 8;  // in lines

// Whether the frame is within a declaration of several lines: its last instruction, which stores the value,
// belongs to the first of them.
bool returns_to_line(const std::vector<LineInfo>& rows, const Frame& frame, int line) {
  for (const LineInfo& row : rows) {
    if (row.range.end <= frame.lookup_pc() || row.file != frame.place().line->file) continue;
    if (row.line <= line || row.line > line + kLongestInitializer) return row.line == line;
  }
  return false;
}

// An OpenCL runtime for the CPU only finds a work-item's slot, which the one before it may have used.
bool has_plain_slot(const Variable& variable, const CodePlace& place) {
  const SourceFile* file = variable.declaration.file;
  return place.module->kind() != ModuleKind::Device && file != nullptr && !file->name.ends_with(".py");
}

// Other runtimes, and optimising compilers, say by themselves where a variable has no value.
bool needs_judging(const FrameVariable& variable, const CodePlace& place) {
  const Variable* source = variable.source.variable;
  return source != nullptr && variable.source.scope != nullptr && place.function != nullptr &&
         (!variable.read || has_plain_slot(*source, place)) && source->location().needs_frame() &&
         !place.function->unit->is_optimized();
}

}  // namespace

bool is_in_scope(const FrameVariable& variable, const Frame& frame) {
  const Scope* home = variable.source.scope;
  if (home == nullptr || (variable.read && home->kind == ScopeKind::Function)) return true;
  for (const Scope* scope = frame.place().scope; scope != nullptr; scope = scope->parent)
    if (scope == home) return true;
  return false;
}

bool is_before_declaration(const FrameVariable& variable, const Frame& frame) {
  const Variable* source = variable.source.variable;
  const CodePlace& place = frame.place();
  if (!needs_judging(variable, place)) return false;
  if (frame.is_in_prologue()) return true;
  const SourceLine declared = source->declaration;
  if (source->is_parameter || !place.line || declared.file == nullptr ||
      declared.file->path != place.line->file->path)
    return false;
  if (place.line->line < declared.line) return true;

  std::vector<LineInfo> rows = place.module->lines_of(*place.function);
  std::erase_if(rows, [&](const LineInfo& row) {
    return !variable.source.scope->contains(place.module->file_address(row.range.begin));
  });
  if (rows.empty()) return false;
  // The variable of a `for` statement is used all over its line.
  if (rows.front().line == declared.line) return frame.pc() == rows.front().range.begin;
  // In C++ on the host, a destructor or a landing pad can come back to that line too.
  const bool is_kernel =
      place.module->kind() == ModuleKind::Device || place.function->unit->info().language == Language::OpenCl;
  return place.line->line == declared.line || (is_kernel && returns_to_line(rows, frame, declared.line));
}

bool may_have_skipped_declaration(const FrameVariable& variable, const Frame& frame) {
  const CodePlace& place = frame.place();
  if (!needs_judging(variable, place) || variable.source.variable->is_parameter) return false;
  const std::vector<LineInfo> rows = place.module->lines_of(*place.function);
  const auto declared = std::find_if(rows.begin(), rows.end(), [&](const LineInfo& row) {
    return row.line == variable.source.variable->declaration.line &&
           variable.source.scope->contains(place.module->file_address(row.range.begin));
  });
  if (declared == rows.end()) return false;
  Target& target = frame.stack().target();
  const Pc start = rows.front().range.begin, end = declared->range.begin;
  Bytes code(end - start + target.architecture().max_instruction_size());
  code.resize(target.read(frame.stack().lane(), generic_address(start), code));
  for (Pc pc = start; pc < end && pc - start < code.size();) {
    const std::optional<Instruction> instruction =
        target.architecture().decode(pc, ByteView(code).subspan(pc - start));
    if (!instruction || instruction->size == 0) break;
    if (instruction->kind != InstructionKind::Call && instruction->target > declared->range.end &&
        instruction->target <= frame.pc())
      return true;
    pc += instruction->size;
  }
  return false;
}

}  // namespace lanedb
