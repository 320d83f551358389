weft_layer(domains USES systems elements pictures LIBRARIES PkgConfig::xxhash)
