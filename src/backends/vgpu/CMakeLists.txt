# The virtual GPU as a target, around the target of its host process. May include device/abi and backends/linux.
lanedb_layer(vgpu lanedb_abi lanedb_spirv lanedb_linux)
