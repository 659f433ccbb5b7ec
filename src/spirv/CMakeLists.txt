# The SPIR-V module reader, shared by the device and the debugger. May include base.
lanedb_layer(spirv lanedb_base)
# Modules run to many megabytes, so the reader is optimised in every build type.
target_compile_options(lanedb_spirv PRIVATE -O2)

# Turns the enumerators of a Khronos header into the rows of a table: {number, "name"},
find_path(SPIRV_HEADERS spirv/unified1/spirv.hpp11 REQUIRED)
function(write_name_table header pattern table)
  file(STRINGS ${SPIRV_HEADERS}/spirv/unified1/${header} lines REGEX "${pattern}")
  list(TRANSFORM lines REPLACE "${pattern}" "{\\2, \"\\1\"},")
  list(JOIN lines "\n" rows)
  file(CONFIGURE OUTPUT ${table} CONTENT "${rows}\n")
endfunction()
write_name_table(spirv.h "^ *Spv(Op[A-Z][A-Za-z0-9]*) = ([0-9]+),$" opcode_names.inc)
write_name_table(OpenCL.std.h "^ *OpenCLstd_([A-Za-z0-9_]*) = ([0-9]+),$" opencl_std_names.inc)
target_include_directories(lanedb_spirv PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
