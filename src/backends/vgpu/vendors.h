#pragma once

#include <memory>
#include <string>

#include "backends/linux/files.h"
#include "target/launcher.h"

namespace lanedb::vgpu {

constexpr char driver_name[] = "liblanedb-vgpu.so";

// The contents of each .icd file that the OpenCL loader at `loader` would read, by the file's name.
std::map<std::string, std::string> installed_vendors(const std::string& loader,
                                                     const Environment& environment);

// Adds our driver to those that a program's OpenCL loader would find by itself.
//
// The Khronos loader takes further drivers from a variable. The other loader, ocl-icd, can only be sent to
// another directory, so this makes one with the same vendors and ours. Which vendors those are depends on
// where the loader was installed, so the directory is filled in again when the program loads one.
class VendorList {
 public:
  // Null if the driver is missing or no directory can be made; the program then runs as it would anyway.
  static std::unique_ptr<VendorList> add_driver(const std::string& library, Environment& environment);
  VendorList(const VendorList&) = delete;
  ~VendorList();

  void on_library_loaded(const std::string& path);
  // For a program that outlives the debugger.
  void keep() { is_kept_ = true; }

 private:
  VendorList(std::string library, std::string directory, const Environment& environment);
  void fill(const std::string& loaders_directory) const;

  std::string library_;
  std::string directory_;
  std::string chosen_vendors_;    // the user's OCL_ICD_VENDORS
  std::string chosen_directory_;  // the user's OPENCL_VENDOR_PATH
  native::FileDescriptor lock_;   // tells other debuggers that the directory is in use
  bool is_kept_ = false;
};

}  // namespace lanedb::vgpu
