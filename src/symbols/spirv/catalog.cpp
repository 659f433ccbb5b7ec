#include "symbols/spirv/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::spirv {

Catalog::Catalog(const Module& module) : module_(module) {
  for (const Instruction instruction : module.declarations()) {
    try {
      if (const Record record{module, instruction})
        add(record);
      else
        add_text(instruction);
    } catch (const Error&) {
      continue;  // a damaged string loses only itself
    }
  }
}

void Catalog::add(const Record& record) {
  switch (record.tag()) {
    case Tag::CompilationUnit:
      return units_.push_back(record);
    case Tag::Source:
      return add_source(record);
    case Tag::SourceContinued:
      if (last_text_) *last_text_ += record.text(0);
      return;
    case Tag::Template:
      templates_[record.word(0)] = record;
      return;
    case Tag::FunctionDefinition:
      descriptions_[record.word(1)] = record.record(0).unwrapped();
      return;
    case Tag::Function:
      if (record.is_opencl()) descriptions_[record.word(9)] = record;
      break;
    case Tag::LocalVariable:
      // The non-semantic sets call for the id of a constant here, but DPC++ writes the number itself.
      if (record.size() > 7 && (record.is_opencl() || !record.constant(7))) numbers_parameters_by_id_ = false;
      break;
    default:
      break;
  }
  if (const Record parent = record.parent(); parent || record.tag() == Tag::Function) {
    entities_.push_back(record);
    children_[parent.id()].push_back(record);
  }
}

void Catalog::add_source(const Record& source) {
  sources_.push_back(source.id());
  // A checksum may come first, or stand in for the text.
  std::string_view text = source.text(source.size() > 2 ? 3 : 1);
  if (text.starts_with("//__CSK_")) text = {};
  last_text_ = text.empty() ? nullptr : &(texts_[source.text(0)] = text);
}

void Catalog::add_text(const Instruction& instruction) {
  constexpr std::string_view kProducer = "Debug info producer: ";
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::OpSource && instruction.operands().size() > 3)
    last_text_ = &(texts_[text_of(module_, instruction.operand(2))] = instruction.string(3));
  if (opcode == Opcode::OpSourceContinued && last_text_) *last_text_ += instruction.string(0);
  if (opcode == Opcode::OpModuleProcessed && instruction.string(0).starts_with(kProducer))
    producer_ = instruction.string(0).substr(kProducer.size());
}

std::span<const Record> Catalog::children(const Record& scope) const {
  const auto found = children_.find(scope.id());
  return found == children_.end() ? std::span<const Record>() : found->second;
}

Record Catalog::template_of(const Record& target) const {
  const auto found = templates_.find(target.id());
  return found == templates_.end() ? Record() : found->second;
}

Record Catalog::description_of(const Function& function) const {
  if (const auto found = descriptions_.find(function.id); found != descriptions_.end()) return found->second;
  for (const Instruction instruction : module_.instructions(function)) {
    const Record record(module_, instruction);
    if (record.tag() == Tag::FunctionDefinition) return record.record(0).unwrapped();
    if (module_.is_executable(instruction) && instruction.opcode() != Opcode::OpVariable) break;
  }
  return {};
}

std::uint64_t Catalog::parameter_number(const Record& variable) const {
  if (variable.tag() != Tag::LocalVariable) return 0;
  return numbers_parameters_by_id_ ? variable.number(7) : variable.word(7);
}

const std::string& Catalog::scope_name(const Record& entity, int depth) const {
  const Record parent = entity.parent();
  const bool qualifies = parent.is_namespace() || parent.tag() == Tag::Composite;
  return qualified_name(qualifies && depth < kMaxNesting ? parent : Record(), depth + 1);
}

const std::string& Catalog::qualified_name(const Record& entity, int depth) const {
  const auto [place, is_new] = names_.try_emplace(entity.id());
  std::string& name = place->second;
  if (!is_new || !entity) return name;
  const std::string_view own =
      entity.name().empty() && entity.is_namespace() ? kAnonymousNamespace : entity.name();
  const std::string& scope = scope_name(entity, depth);
  return name = own.empty() ? scope
                            : qualify(scope, contains(own, "<") ? standard_spelling(own) : std::string(own));
}

Record Catalog::enclosing(const Record& entity, Tag tag) {
  Record scope = entity.parent();
  for (int depth = 0; scope && depth < kMaxNesting; ++depth, scope = scope.parent())
    if (scope.tag() == tag) return scope;
  return {};
}

const SourceFile* Catalog::file(Id id) const {
  const Record source(module_, id);
  const std::string_view path = source ? source.text(0) : text_of(module_, id);
  if (path.empty()) return nullptr;
  const auto [place, is_new] = files_.try_emplace(path);
  SourceFile& file = place->second;
  if (!is_new) return &file;
  file = make_source_file(std::string(path), "");
  // The translator joins every name to its directory, and real drivers split them at the last slash.
  file.name = base_name(path);
  std::size_t longest = 0;
  for (const auto& [name, text] : texts_) {
    if (name.size() <= longest || !file.matches(name)) continue;
    longest = name.size();
    file.text = std::make_shared<const std::string>(text);
  }
  return &file;
}

std::vector<const SourceFile*> Catalog::files() const {
  for (const Id source : sources_) file(source);
  std::vector<const SourceFile*> all;
  all.reserve(files_.size());
  for (const auto& [path, each] : files_) all.push_back(&each);
  return all;
}

}  // namespace lanedb::spirv
