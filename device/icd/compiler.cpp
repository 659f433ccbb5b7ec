#include "device/icd/compiler.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "device/icd/platform.h"
#include "device/icd/tool.h"
#include "spirv/module.h"

namespace lanedb::icd {
namespace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) throw_system_error(path.string());
}

// Most programs read their kernels from a file near them, and that is the name which their user knows.
std::string name_source(const std::string& source) {
  std::error_code error;
  for (const fs::path& folder :
       {fs::current_path(error), fs::read_symlink("/proc/self/exe", error).parent_path()})
    for (const fs::directory_entry& file : fs::directory_iterator(folder, error))
      if (file.path().extension() == ".cl" && file.file_size(error) == source.size() &&
          read_file(file) == source)
        return file.path();
  static std::atomic<unsigned> unnamed = 0;
  return fmt::format("program{}.cl", ++unnamed);
}

std::string as_c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text)
    quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return quoted + '"';
}

void add_instruction(std::vector<spirv::Word>& out, spv::Op opcode,
                     std::initializer_list<spirv::Word> operands, std::string_view text) {
  const std::size_t start = out.size();
  out.push_back(0);
  out.insert(out.end(), operands);
  const std::size_t text_start = out.size();
  out.resize(text_start + text.size() / 4 + 1);
  std::memcpy(&out[text_start], text.data(), text.size());
  out[start] = (out.size() - start) << 16 | static_cast<spirv::Word>(opcode);
}

// The translator drops the text, and a program built from a string has no file.
void embed_sources(Bytes& image, const std::vector<SourceFile>& files) {
  constexpr std::size_t piece = 250'000;  // an instruction holds 65,535 words
  constexpr std::size_t bound_offset = 12;
  const spirv::Module module(image);
  spirv::Id bound = load<spirv::Id>(ByteView(image).subspan(bound_offset));
  for (const spirv::Instruction instruction : module.declarations()) {
    if (instruction.opcode() != spv::Op::OpSource) continue;
    std::vector<spirv::Word> words;
    for (const auto& [name, text] : files) {
      const spirv::Id file = bound++;
      add_instruction(words, spv::Op::OpString, {file}, name);
      add_instruction(words, spv::Op::OpSource, {instruction.operand(0), instruction.operand(1), file},
                      text.substr(0, piece));
      for (std::size_t at = piece; at < text.size(); at += piece)
        add_instruction(words, spv::Op::OpSourceContinued, {}, text.substr(at, piece));
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
    image.insert(image.begin() + instruction.offset(), bytes, bytes + 4 * words.size());
    std::memcpy(&image[bound_offset], &bound, sizeof bound);
    return;
  }
}

// Clang declares cl_intel_subgroups only in a header that needs images.
std::string declare_intel_functions() {
  std::string text;
  const auto declare = [&](const std::string& function) {
    text += "__attribute__((overloadable, convergent)) " + function + ";\n";
  };
  for (const std::string_view element : {"int", "uint", "long", "ulong", "float", "double"}) {
    for (const char* count : {"", "2", "3", "4", "8", "16"}) {
      for (const char* kind : {"", "_xor"})
        declare(fmt::format("{0}{1} intel_sub_group_shuffle{2}({0}{1}, uint)", element, count, kind));
      for (const char* kind : {"_up", "_down"})
        declare(fmt::format("{0}{1} intel_sub_group_shuffle{2}({0}{1}, {0}{1}, uint)", element, count, kind));
    }
  }
  for (const char* count : {"", "2", "4", "8"}) {
    declare(fmt::format("uint{0} intel_sub_group_block_read{0}(const global uint*)", count));
    declare(fmt::format("void intel_sub_group_block_write{0}(global uint*, uint{0})", count));
  }
  return text;
}

// One compilation, in a temporary folder of its own.
class Workshop {
 public:
  Workshop(const std::vector<SourceFile>& files, const BuildOptions& options)
      : files_(files), options_(options) {
    std::error_code error;
    const fs::path temporary = fs::temp_directory_path(error);
    std::string name = (error ? "/tmp" : temporary) / "lanedb-vgpu-XXXXXX";
    if (!mkdtemp(name.data())) throw_system_error("Cannot make a folder for the compiler");
    folder_ = name;
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  Compilation compile() const {
    write_sources();
    // Optimised code hides variables, so -g alone turns the optimiser off.
    const std::string level = !options_.optimisation.empty() ? options_.optimisation
                              : options_.debug               ? "-O0"
                                                             : "-O2";
    if (!run_clang(level)) return {std::nullopt, tool_output()};
    const std::string warnings = tool_output();
    // The translator does not know every instruction that the optimiser makes.
    if (!translate() && (level == "-O0" || !run_clang("-O0") || !translate()))
      return {std::nullopt, warnings + tool_output()};
    const std::string image = read_file(folder_ / "module.spv");
    return {Bytes(image.begin(), image.end()), warnings};
  }

 private:
  bool uses_intel_functions() const {
    return std::any_of(files_.begin(), files_.end(),
                       [](const SourceFile& file) { return contains(file.text, "intel_sub_group_"); });
  }

  void write_sources() const {
    if (uses_intel_functions()) write_file(folder_ / "intel.h", declare_intel_functions());
    for (const SourceFile& file : files_) {
      const bool is_main = &file == files_.data();
      const fs::path path = fs::path(is_main ? "main.cl" : "include/" + file.name).lexically_normal();
      if (!is_main && *path.begin() != "include")
        throw Error(ErrorKind::Usage, "The header name '{}' leaves its folder.", file.name);
      const std::size_t byte_order_mark = file.text.starts_with("\xef\xbb\xbf") ? 3 : 0;
      // The first header of a name wins.
      if (!fs::exists(folder_ / path))
        write_file(folder_ / path,
                   "#line 1 " + as_c_string(file.name) + "\n" + file.text.substr(byte_order_mark));
    }
  }

  bool run_clang(const std::string& level) const {
    std::string enabled = "-cl-ext=-all,+cl_clang_storage_class_specifiers";
    for (const auto names : {extensions(), language_features()})
      for (const std::string_view name : names) enabled.append(",+").append(name);
    std::vector<std::string> command{"clang-15",
                                     "-c",
                                     "-emit-llvm",
                                     "-target",
                                     "spir64",
                                     "-cl-std=CL1.2",
                                     "-cl-kernel-arg-info",
                                     "-Xclang",
                                     enabled,
                                     "-D__OPENCL_VERSION__=300",
                                     "-U__IMAGE_SUPPORT__",
                                     "-fno-discard-value-names",
                                     "-fno-vectorize",
                                     "-fno-slp-vectorize",
                                     "-fno-crash-diagnostics",
                                     "-Wno-unused-command-line-argument",
                                     level,
                                     "-I",
                                     folder_ / "include"};
    if (uses_intel_functions()) command.insert(command.end(), {"-include", folder_ / "intel.h"});
    command.insert(command.end(), options_.for_clang.begin(), options_.for_clang.end());
    if (options_.debug)
      command.insert(command.end(),
                     {"-g", "-fdebug-prefix-map=" + (folder_ / "main.cl").string() + "=" + files_[0].name});
    command.insert(command.end(), {"-I.", folder_ / "main.cl", "-o", folder_ / "module.bc"});
    return make(command, "module.bc");
  }

  bool translate() const {
    const char* extensions =
        "--spirv-ext=+SPV_INTEL_subgroups,+SPV_EXT_shader_atomic_float_add,"
        "+SPV_EXT_shader_atomic_float_min_max,+SPV_KHR_linkonce_odr";
    return make({"llvm-spirv-15", "--preserve-ocl-kernel-arg-type-metadata-through-string",
                 "--spirv-allow-extra-diexpressions", extensions, folder_ / "module.bc", "-o",
                 folder_ / "module.spv"},
                "module.spv");
  }

  bool make(const std::vector<std::string>& command, const char* output) const {
    std::error_code error;
    fs::remove(folder_ / output, error);
    return run_tool(command, folder_ / "log") && fs::file_size(folder_ / output, error) > 0 && !error;
  }

  std::string tool_output() const { return read_file(folder_ / "log"); }

  const std::vector<SourceFile>& files_;  // the source, then its headers
  const BuildOptions& options_;
  fs::path folder_;
};

}  // namespace

Compilation compile(const std::string& source, const std::vector<SourceFile>& headers,
                    const BuildOptions& options) {
  std::vector<SourceFile> files{{options.source_path, source}};
  if (files[0].name.empty()) files[0].name = options.debug ? name_source(source) : "program.cl";
  files.insert(files.end(), headers.begin(), headers.end());
  Compilation compilation = Workshop(files, options).compile();
  if (compilation.image && options.debug) embed_sources(*compilation.image, files);
  return compilation;
}

}  // namespace lanedb::icd
