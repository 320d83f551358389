weft_layer(app USES api bench LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json
           EXCLUDE main.cpp)
set_source_files_properties(info.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEFT_VERSION="${PROJECT_VERSION}")

set(examples ${PROJECT_SOURCE_DIR}/examples)
file(GLOB example_files LIST_DIRECTORIES false CONFIGURE_DEPENDS ${examples}/*/*)
list(FILTER example_files EXCLUDE REGEX /own-)  # Programs, not cases.
weft_embed(weft_app FUNCTION example_files ROOT ${examples} FILES ${example_files})

add_executable(weft main.cpp)
target_link_libraries(weft PRIVATE weft_app)
set_target_properties(weft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
weft_set_warnings(weft)
