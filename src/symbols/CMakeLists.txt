# Types, scopes, variables and lines, read from ELF, DWARF and SPIR-V. Includes base and spirv.
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
lanedb_layer(symbols lanedb_base PkgConfig::ELFUTILS)
