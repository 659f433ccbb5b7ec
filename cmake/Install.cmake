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

install(TARGETS lanedb)
install(PROGRAMS $<TARGET_FILE_DIR:lanedb>/lanedb-gdb TYPE BIN)
install(TARGETS lanedb-vgpu LIBRARY DESTINATION ${libraries})
install(TARGETS lanedb-list-devices RUNTIME DESTINATION ${libraries})
if(TARGET lanedb-python)
  install(TARGETS lanedb-python LIBRARY DESTINATION ${libraries})
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lanedb-python DESTINATION ${libraries})
endif()

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(DIRECTORY editors DESTINATION ${CMAKE_INSTALL_DATADIR}/lanedb USE_SOURCE_PERMISSIONS)

add_subdirectory(packaging)
set(described ${PROJECT_BINARY_DIR}/packaging)
install(FILES ${described}/lanedb.1 ${described}/lanedb-gdb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
foreach(name lanedb lanedb-gdb)
  install(FILES ${described}/lanedb.bash RENAME ${name}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${described}/lanedb.fish RENAME ${name}.fish
    DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endforeach()
install(FILES ${described}/lanedb.zsh RENAME _lanedb DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
