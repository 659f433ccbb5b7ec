# Types, scopes, variables and lines, read from ELF, DWARF and SPIR-V. Includes base and spirv.
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
lanedb_layer(symbols lanedb_base lanedb_spirv PkgConfig::ELFUTILS)
file(GLOB readers CONFIGURE_DEPENDS */*.cpp)
target_sources(lanedb_symbols PRIVATE ${readers})
