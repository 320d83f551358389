weft_layer(simulation USES outputs LIBRARIES nlohmann_json::nlohmann_json PkgConfig::xxhash)
