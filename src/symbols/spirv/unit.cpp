#include "symbols/spirv/unit.h"

#include <algorithm>
#include <set>

#include "symbols/names.h"

namespace lanedb::spirv {
namespace {

const char* format_name(ExtendedSet set) {
  if (set == ExtendedSet::OpenClDebugInfo) return "OpenCL.DebugInfo.100";
  return set == ExtendedSet::ShaderDebugInfo100 ? "NonSemantic.Shader.DebugInfo.100"
                                                : "NonSemantic.Shader.DebugInfo.200";
}

bool is_on(const LineRow& row, SourceLine line) {
  return row.file == line.file && row.line == line.line;
}

// A statement may begin with an inlined call. Its line then gets a row where the call begins, as GCC gives
// it.
void add_call_rows(const Catalog& catalog, const Body::Stretch& stretch, std::set<Id>& begun,
                   std::vector<LineRow>& rows) {
  const std::size_t first = rows.size();
  for (Id call = stretch.scope.second; begun.insert(call).second;) {
    const CallPlace place(catalog, call);
    if (place.line.file && place.line.line != 0)
      rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(first),
                  {stretch.range.begin, place.line.file, place.line.line});
    call = place.outer.second;
  }
}

void add_rows(const Catalog& catalog, const Body& body, SourceLine opening, std::vector<LineRow>& rows) {
  const Body::Stretch* previous = nullptr;
  std::set<Id> begun{0};
  for (const Body::Stretch& stretch : body.stretches) {
    const SourceLine line = !previous && !stretch.line.file ? opening : stretch.line;
    const bool ends_prologue = stretch.range.begin == body.prologue_end;
    const bool continues =
        previous && previous->scope.second == stretch.scope.second && is_on(rows.back(), line);
    previous = &stretch;
    // A step that jumps into the middle of a row would run on through its line.
    if (continues && !ends_prologue && !stretch.starts_block) continue;
    if (line.file) add_call_rows(catalog, stretch, begun, rows);
    rows.push_back({.address = stretch.range.begin,
                    .file = line.file,
                    .line = line.line,
                    .is_prologue_end = ends_prologue});
  }
  if (previous) rows.push_back({.address = previous->range.end, .is_end = true});
}

}  // namespace

CompiledUnit::CompiledUnit(const Catalog& catalog, TypeReader& types, const Record& record)
    : catalog_(catalog), types_(types), scopes_(catalog, types, *this) {
  const Record source = record.source();
  if (const SourceFile* file = catalog.file(source.id())) info_.name = file->name;
  info_.producer = record.size() > 4 ? record.text(4) : catalog.producer();
  info_.language = static_cast<spv::SourceLanguage>(record.number(3)) == spv::SourceLanguage::OpenCL_C
                       ? Language::OpenCl
                       : Language::Cxx;
  info_.format = format_name(record.set());
  files_.defer([this, source] { return read_files(source); });
  lines_.defer([this] { return read_lines(); });
  names_.defer([this] { return read_names(); });
  imports_.defer([this] { return read_imports(); });
}

void CompiledUnit::add_function(const Function& code, const Record& description) {
  functions_.push_back(code);
  is_optimized_ |= description.has(flag::kOptimized);
}

std::vector<const SourceFile*> CompiledUnit::read_files(const Record& source) const {
  std::vector<const SourceFile*> files = catalog_.files();
  std::stable_partition(files.begin(), files.end(),
                        [main = catalog_.file(source.id())](const SourceFile* file) { return file == main; });
  return files;
}

LineTable CompiledUnit::read_lines() const {
  std::vector<LineRow> rows;
  for (const Function& code : functions_) {
    const Record description = catalog_.description_of(code);
    SourceLine opening = catalog_.declaration(description);
    // The line of its brace; DPC++ gives the functions that it generates one from another file.
    const auto brace = static_cast<int>(description.number(8) & 0x7fffffff);
    if (brace > opening.line && !description.has(flag::kArtificial)) opening.line = brace;
    add_rows(catalog_, scopes_.body(code), opening, rows);
  }
  return LineTable(std::move(rows));
}

const lanedb::Function* CompiledUnit::function_at(FileAddress address) const {
  const auto found = std::partition_point(functions_.begin(), functions_.end(),
                                          [&](const Function& code) { return code.end <= raw(address); });
  if (found == functions_.end() || raw(address) < found->begin) return nullptr;
  const lanedb::Function& function = scopes_.function(*found);
  return function.contains(address) ? &function : nullptr;
}

// The handle of a function is its index, and that of an inlined call has its DebugInlinedAt in the upper
// half. Any other is the id of a record.
std::vector<NameEntry> CompiledUnit::read_names() const {
  std::vector<NameEntry> names;
  for (std::size_t i = 0; i < functions_.size(); ++i) {
    names.push_back({catalog_.description_of(functions_[i]).name(), {}, i, NameKind::Function});
    for (const auto& [callee, inlined_at] : scopes_.inlined_calls(functions_[i]))
      names.push_back({Record(catalog_.module(), callee).name(),
                       {},
                       std::uint64_t{inlined_at} << 32 | i,
                       NameKind::InlinedCall});
  }
  for (const Record& entity : entities_)
    if (!catalog_.function_of(entity)) add_names(entity, names);
  std::erase_if(names, [](const NameEntry& entry) { return entry.name.empty(); });
  return names;
}

void CompiledUnit::add_names(const Record& entity, std::vector<NameEntry>& names) const {
  const auto add = [&](NameKind kind) {
    names.push_back({entity.name(), catalog_.scope_name(entity), entity.id(), kind});
  };
  if (entity.is_namespace()) add(NameKind::Namespace);
  if (entity.tag() == Tag::Typedef || entity.tag() == Tag::Enum ||
      (entity.tag() == Tag::Composite && !entity.has(flag::kDeclaration)))
    add(NameKind::Type);
  if (entity.tag() == Tag::GlobalVariable && !entity.name().empty()) {
    // For a constant that the device has folded away, the host's copy is the better answer.
    const Variable& variable = scopes_.global(entity);
    if (!variable.location().otherwise.empty())
      names.push_back(
          {entity.name(), parent_scope(variable.qualified_name), entity.id(), NameKind::Variable});
  }
  if (entity.tag() == Tag::Enum) {
    const std::string& scope =
        entity.has(flag::kEnumClass) ? catalog_.qualified_name(entity) : catalog_.scope_name(entity);
    for (std::size_t i = 9; i < entity.size(); i += 2)
      names.push_back({entity.text(i), scope, entity.id(), NameKind::Enumerator});
  }
}

std::vector<Import> CompiledUnit::read_imports() const {
  std::vector<Import> imports;
  for (const Record& entity : entities_) {
    if (entity.is_namespace() && (entity.name().empty() || entity.constant(5).value_or(0) != 0))
      imports.push_back({catalog_.scope_name(entity), catalog_.qualified_name(entity), ""});
    if (entity.tag() == Tag::Import && !catalog_.function_of(entity))
      imports.push_back(lower_import(catalog_, entity));
  }
  std::erase_if(imports, [](const Import& import) { return import.target.empty(); });
  return imports;
}

Record CompiledUnit::record_of(const NameEntry& entry) const {
  return {catalog_.module(), static_cast<Id>(entry.handle)};
}

const lanedb::Function* CompiledUnit::function(const NameEntry& entry) const {
  return &scopes_.function(functions_.at(entry.handle));
}

const Scope* CompiledUnit::inlined_call(const NameEntry& entry) const {
  return scopes_.inlined_call(functions_.at(entry.handle & 0xffffffff), static_cast<Id>(entry.handle >> 32));
}

const Variable* CompiledUnit::variable(const NameEntry& entry) const {
  return &scopes_.global(record_of(entry));
}

const lanedb::Type* CompiledUnit::type(const NameEntry& entry) const {
  return &types_.read(record_of(entry));
}

SourceLine CompiledUnit::declaration(const NameEntry& entry) const {
  return catalog_.declaration(record_of(entry));
}

}  // namespace lanedb::spirv
