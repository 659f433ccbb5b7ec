#include "backends/vgpu/vendors.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>

#include "backends/linux/elf_view.h"
#include "backends/linux/files.h"
#include "base/text.h"

namespace lanedb::vgpu {
namespace {

namespace fs = std::filesystem;

constexpr char vendors_variable[] = "OCL_ICD_VENDORS";
constexpr char directory_variable[] = "OPENCL_VENDOR_PATH";
constexpr char further_drivers_variable[] = "OCL_ICD_FILENAMES";
constexpr char system_directory[] = "/etc/OpenCL/vendors";

constexpr char directory_prefix[] = "lanedb-vendors-";
constexpr std::time_t seconds_kept = 3600;

// Invalid if another holds it.
native::FileDescriptor lock_directory(const std::string& path) {
  native::FileDescriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return directory && flock(directory.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(directory)
                                                                     : native::FileDescriptor();
}

// Directories outlast a debugger that is killed, or that detaches.
void remove_abandoned(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end; entry.increment(error)) {
    if (!entry->path().filename().string().starts_with(directory_prefix)) continue;
    struct stat status;
    std::error_code ignored;
    if (lstat(entry->path().c_str(), &status) == 0 && status.st_uid == geteuid() &&
        std::time(nullptr) - status.st_mtime > seconds_kept && lock_directory(entry->path()))
      fs::remove_all(entry->path(), ignored);
  }
}

std::string value_of(const Environment& environment, const char* name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

// The directory is compiled into the loader, and is its only string with this ending.
std::string built_in_directory(const std::string& loader) {
  const native::MappedFile file(loader);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  const std::size_t ending = bytes.find(std::string_view("/OpenCL/vendors\0", 16));
  if (ending == std::string_view::npos) return system_directory;
  const std::size_t start = bytes.find('/', bytes.rfind('\0', ending) + 1);
  return bytes.data() + start;
}

// The contents of each .icd file, by its name. OCL_ICD_VENDORS may name a directory, such a file or a driver.
std::map<std::string, std::string> list_vendors(const std::string& chosen, const fs::path& directory) {
  std::error_code error;
  const fs::path source = chosen.empty() ? directory : fs::path(chosen);
  if (!chosen.empty() && !fs::is_directory(source, error)) {
    if (source.extension() != ".icd") return {{"chosen.icd", chosen}};
    const bool is_in_directory = !source.has_parent_path() && fs::exists(directory / source, error);
    return {{source.filename(), native::read_file(is_in_directory ? directory / source : source)}};
  }
  std::map<std::string, std::string> vendors;
  for (fs::directory_iterator entry(source, error), end; !error && entry != end; entry.increment(error))
    if (entry->path().extension() == ".icd")
      vendors[entry->path().filename()] = native::read_file(entry->path());
  return vendors;
}

}  // namespace

std::map<std::string, std::string> installed_vendors(const std::string& loader,
                                                     const Environment& environment) {
  const std::string chosen = value_of(environment, directory_variable);
  return list_vendors(value_of(environment, vendors_variable),
                      chosen.empty() ? built_in_directory(loader) : chosen);
}

std::unique_ptr<VendorList> VendorList::add_driver(const std::string& library, Environment& environment) {
  std::error_code error;
  if (!fs::exists(library, error)) return nullptr;
  // mpirun kills its ranks with no time to clean up, but removes this folder itself.
  const char* jobs_folder = std::getenv("PMIX_SERVER_TMPDIR");
  const bool is_in_job = jobs_folder != nullptr && access(jobs_folder, W_OK) == 0;
  const fs::path temporary = is_in_job ? jobs_folder : fs::temp_directory_path(error);
  const fs::path parent = fs::absolute(error ? "/tmp" : temporary, error);
  remove_abandoned(parent);
  std::string directory = (parent / directory_prefix).string() + "XXXXXX";
  if (!mkdtemp(directory.data())) return nullptr;
  std::unique_ptr<VendorList> list(new VendorList(library, directory, environment));
  list->fill(system_directory);

  environment[list->chosen_vendors_.empty() ? directory_variable : vendors_variable] = directory;
  std::string& further = environment[further_drivers_variable];
  if (!contains(further, driver_name)) further += (further.empty() ? "" : ":") + library;
  return list;
}

VendorList::VendorList(std::string library, std::string directory, const Environment& environment)
    : library_(std::move(library)),
      directory_(std::move(directory)),
      chosen_vendors_(value_of(environment, vendors_variable)),
      chosen_directory_(value_of(environment, directory_variable)),
      lock_(lock_directory(directory_)) {}

VendorList::~VendorList() {
  std::error_code ignored;
  if (!is_kept_) fs::remove_all(directory_, ignored);
}

void VendorList::on_library_loaded(const std::string& path) {
  // A Python wheel carries its loader under a name such as libOpenCL-1a2b3c4d.so.1.
  if (base_name(path).starts_with("libOpenCL")) fill(built_in_directory(path));
}

void VendorList::fill(const std::string& loaders_directory) const {
  std::error_code ignored;
  for (const auto& [name, contents] : list_vendors("", directory_))
    fs::remove(fs::path(directory_) / name, ignored);
  auto vendors =
      list_vendors(chosen_vendors_, chosen_directory_.empty() ? loaders_directory : chosen_directory_);
  std::erase_if(vendors, [](const auto& vendor) { return contains(vendor.second, driver_name); });
  vendors["lanedb-vgpu.icd"] = library_ + '\n';
  for (const auto& [name, contents] : vendors) std::ofstream(fs::path(directory_) / name) << contents;
}

}  // namespace lanedb::vgpu
