// Usage: lanedb-list-devices DRIVER. Opens one OpenCL driver as a loader would, and prints a line for each
// device. It is a program of its own, in C, because a driver may need other releases of the libraries that
// lanedb has loaded.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

enum { most = 64 };

static void list_devices(cl_platform_id platform) {
  const cl_icd_dispatch* api = *(const cl_icd_dispatch**)platform;
  cl_device_id devices[most];
  cl_uint count = 0;
  if (api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most, devices, &count) != CL_SUCCESS) return;
  for (cl_uint i = 0; i < count && i < most; i++) {
    char name[1024] = "";
    cl_device_type type = 0;
    api->clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    api->clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
    dprintf(STDOUT_FILENO, "\n%s %s\n", (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu-device" : "other-device",
            name);
  }
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  void* driver = dlopen(argv[1], RTLD_LAZY);
  if (driver == NULL) {
    puts(dlerror());
    return 1;
  }
  void* (*find)(const char*) = (void* (*)(const char*))dlsym(driver, "clGetExtensionFunctionAddress");
  clIcdGetPlatformIDsKHR_fn list_platforms =
      find != NULL ? (clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR") : NULL;
  if (list_platforms == NULL) {
    puts("it is not an OpenCL driver");
    return 1;
  }
  cl_platform_id platforms[most];
  cl_uint count = 0;
  if (list_platforms(most, platforms, &count) != CL_SUCCESS) count = 0;
  for (cl_uint i = 0; i < count && i < most; i++) list_devices(platforms[i]);
  _exit(0);
}
