# The Debug Adapter Protocol, for --interpreter=dap. May include frontends/editor and frontends/cli.
find_package(nlohmann_json REQUIRED)
lanedb_layer(dap lanedb_editor)
target_link_libraries(lanedb_dap PRIVATE nlohmann_json::nlohmann_json)
