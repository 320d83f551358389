weft_layer(simulation USES elements pictures input LIBRARIES nlohmann_json::nlohmann_json
           PkgConfig::xxhash)
