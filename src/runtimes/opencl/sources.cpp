#include "runtimes/opencl/sources.h"

#include <algorithm>

#include "arch/x86_registers.h"
#include "base/text.h"
#include "runtimes/opencl/embedded_text.h"
#include "runtimes/opencl/function_code.h"
#include "runtimes/opencl/memory_search.h"
#include "runtimes/opencl/modules.h"

namespace lanedb::opencl {
namespace {

constexpr std::uint64_t kLargestText = 64 << 20;
constexpr std::uint64_t kMostStrings = 1 << 20;
// Both runtimes' program objects are smaller than this, and begin at or a little before their handles.
constexpr std::uint64_t kObjectSize = 1024;

std::uint64_t argument(const Frame& frame, Register id) {
  return load<std::uint64_t>(frame.read_register(id).value_or(Bytes{}));
}

// `length` 0 means up to the first zero.
std::string read_text(const Viewpoint& program, std::uint64_t address, std::uint64_t length) {
  std::string text;
  for (Bytes chunk(4096); text.size() < (length != 0 ? std::min(length, kLargestText) : kLargestText);) {
    const std::size_t count = program.read_some(generic_address(address + text.size()), chunk);
    const auto end = std::find(chunk.begin(), chunk.begin() + static_cast<std::ptrdiff_t>(count), 0);
    text.append(chunk.begin(), end);
    if (end != chunk.end()) break;
  }
  if (length != 0 && text.size() > length) text.resize(length);
  return text;
}

// The strings that an object points to, in the order of its fields.
std::vector<std::string> strings_of(const Viewpoint& program, std::uint64_t object) {
  Bytes fields(kObjectSize);
  fields.resize(program.read_some(generic_address(object), fields));
  std::vector<std::string> strings;
  for (std::size_t at = 0; at + 8 <= fields.size(); at += 8)
    if (const auto pointer = load<std::uint64_t>(ByteView(fields).subspan(at)); pointer > 0xffff)
      strings.push_back(read_text(program, pointer, 0));
  return strings;
}

}  // namespace

void Sources::begin_process(bool is_launched) {
  *this = {};
  is_launched_ = is_launched;
}

std::vector<Pc> Sources::watch_api(const Module& library) {
  std::vector<Pc> addresses;
  const auto watch = [&](std::string_view name, void (Sources::*action)(const Frame&)) {
    if (const std::optional<Symbol> function = library.find_symbol(name)) {
      observed_[function->address] = action;
      addresses.push_back(function->address);
    }
  };
  watch("clCreateProgramWithSource", &Sources::capture);
  watch("clBuildProgram", &Sources::note_build);
  // It has no one text, and must not be taken for the thread's last build.
  watch("clLinkProgram", &Sources::note_build);
  return addresses;
}

void Sources::on_observed(const Frame& top) {
  if (const auto found = observed_.find(top.pc()); found != observed_.end()) (this->*found->second)(top);
}

// clCreateProgramWithSource(context, count, strings, lengths, status)
void Sources::capture(const Frame& top) {
  const Viewpoint program(top);
  const std::uint64_t count = std::min(argument(top, x86::kRsi) & 0xffffffff, kMostStrings);
  const std::uint64_t strings = argument(top, x86::kRdx), lengths = argument(top, x86::kRcx);
  std::string text;
  for (std::uint64_t n = 0; n < count && text.size() < kLargestText; ++n) {
    const std::optional<std::uint64_t> string = read_word(top, strings + 8 * n);
    if (!string) return;
    text += read_text(program, *string, lengths != 0 ? read_word(top, lengths + 8 * n).value_or(0) : 0);
  }
  if (std::none_of(captured_.begin(), captured_.end(), [&](const Text& each) { return *each == text; }))
    captured_.push_back(std::make_shared<const std::string>(std::move(text)));
}

// clBuildProgram(program, ...). The handle was made after the text was seen, but the object points to a copy.
void Sources::note_build(const Frame& top) {
  const std::uint64_t handle = argument(top, x86::kRdi);
  const ThreadId thread = top.stack().lane().thread;
  programs_.erase(handle);
  last_builds_.erase(thread);
  if (captured_.empty()) return;
  for (const std::string& string : strings_of(Viewpoint(top), handle)) {
    const auto text =
        std::find_if(captured_.begin(), captured_.end(), [&](const Text& each) { return *each == string; });
    if (text == captured_.end() || string.empty()) continue;
    programs_[handle] = last_builds_[thread] = *text;
    return;
  }
}

void Sources::add_module(const Module& module, const Viewpoint& program) {
  program_ = program;
  Kernels& kernels = kernels_.emplace_back(Kernels{&module});
  const std::optional<PoclPath> path = parse_pocl_path(module);
  if (!path) {
    // Intel's runtime announces a program while it builds it.
    for (const auto& [thread, text] : last_builds_) kernels.suspects.push_back(text);
    if (last_builds_.size() == 1) last_builds_.clear();
    return;
  }
  // PoCL loads a kernel when it is first launched, from a folder whose name its program knows.
  for (const auto& [handle, text] : programs_) {
    const std::vector<std::string> strings = strings_of(program, handle);
    const auto hash = std::find_if(strings.begin(), strings.end(), [&](const std::string& each) {
      return each.size() >= path->hash.size() && base_name(each) == path->hash;
    });
    // The hash follows the text in a program, so it is not a neighbour's if no other text lies between.
    const auto last_text =
        std::find_if(std::make_reverse_iterator(hash), strings.rend(), [&](const std::string& each) {
          return std::any_of(captured_.begin(), captured_.end(),
                             [&](const Text& known) { return *known == each; });
        });
    if (hash != strings.end() && last_text != strings.rend() && *last_text == *text)
      kernels.suspects.push_back(text);
  }
}

Sources::Text Sources::find_text(const Kernels& kernels, const Unit& unit, const SourceFile& file) const {
  if (unit.info().language != Language::OpenCl) return nullptr;
  const Fingerprint fingerprint(unit, file);
  if (fingerprint.empty()) return nullptr;
  std::vector<Text> texts = kernels.suspects.empty() ? captured_ : kernels.suspects;
  if (kernels.suspects.empty() && (!is_launched_ || observed_.empty()) && program_.target())
    for (std::string& text : find_strings_with(*program_.target(), fingerprint.longest_name()))
      texts.push_back(std::make_shared<const std::string>(std::move(text)));
  for (Text& text : texts)
    text = std::make_shared<const std::string>(apply_line_directives(*text, file.name));
  std::erase_if(texts, [&](const Text& each) { return !fingerprint.matches(*each); });
  if (texts.empty()) return nullptr;
  // A string that was found in memory may have run into what lies around it.
  const Text shortest = *std::min_element(texts.begin(), texts.end(),
                                          [](const Text& a, const Text& b) { return a->size() < b->size(); });
  const auto is_in_all = [&](std::string_view part) {
    return std::all_of(texts.begin(), texts.end(), [&](const Text& each) { return contains(*each, part); });
  };
  if (is_in_all(*shortest)) return shortest;
  // A copy that has been freed may have lost its end.
  const Text whole_lines =
      std::make_shared<const std::string>(shortest->substr(0, shortest->rfind('\n') + 1));
  return is_in_all(*whole_lines) && fingerprint.matches(*whole_lines) ? whole_lines : nullptr;
}

const std::string* Sources::text_of(const SourceFile& file) const {
  if (const auto known = answers_.find(&file); known != answers_.end()) return known->second.get();
  for (auto kernels = kernels_.rbegin(); kernels != kernels_.rend(); ++kernels) {
    const DebugInfo* info = kernels->module->debug_info();
    for (const Unit* unit : info ? info->units() : std::vector<const Unit*>{})
      if (std::count(unit->files().begin(), unit->files().end(), &file) != 0)
        return (answers_[&file] = find_text(*kernels, *unit, file)).get();
  }
  return nullptr;
}

std::vector<const SourceFile*> Sources::recovered_files(const Module& module) const {
  std::vector<const SourceFile*> files;
  const DebugInfo* info = module.debug_info();
  for (const Unit* unit : info ? info->units() : std::vector<const Unit*>{})
    for (const SourceFile* file :
         unit->info().language == Language::OpenCl ? unit->files() : std::span<const SourceFile* const>{})
      if (file->text || text_of(*file)) files.push_back(file);
  return files;
}

bool Sources::is_stale(const Module& module) const {
  return parse_pocl_path(module) && std::any_of(kernels_.begin(), kernels_.end(), [&](const Kernels& each) {
           return each.module == &module && !each.suspects.empty() && recovered_files(module).empty();
         });
}

}  // namespace lanedb::opencl
