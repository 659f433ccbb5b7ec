# What `cmake --install` puts where. scripts/package makes its packages from this too.
include(GNUInstallDirs)

# The libraries are private, so they stay out of the linker's path.
set(libraries ${CMAKE_INSTALL_LIBDIR}/lanedb)
if(IS_ABSOLUTE "${libraries}")
  set(way_to_libraries "${libraries}")
else()
  file(RELATIVE_PATH way_to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/lanedb")
endif()
set_source_files_properties(src/base/installation.cpp TARGET_DIRECTORY lanedb_base
  PROPERTIES COMPILE_DEFINITIONS "LANEDB_LIBRARIES_FROM_PROGRAMS=\"${way_to_libraries}\"")
