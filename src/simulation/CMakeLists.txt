weft_layer(simulation USES elements grids formats input LIBRARIES nlohmann_json::nlohmann_json
           PkgConfig::xxhash)
