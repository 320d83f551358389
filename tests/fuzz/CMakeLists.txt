get_property(formats GLOBAL PROPERTY WEFT_OPTIONAL_FORMATS)
set_source_files_properties(parsers.cpp PROPERTIES COMPILE_DEFINITIONS "${formats}")

add_library(weft_parsers STATIC parsers.cpp)
target_link_libraries(weft_parsers PUBLIC weft_api weft_test_support)
weft_set_warnings(weft_parsers)

add_executable(test_parsers parsers_test.cpp)
target_link_libraries(test_parsers PRIVATE weft_parsers)
weft_set_warnings(test_parsers)
add_test(NAME parsers COMMAND test_parsers)
set_tests_properties(parsers PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)

if(WEFT_SANITIZE)
  add_executable(fuzz fuzz.cpp parsers.cpp)
  target_include_directories(fuzz PRIVATE ..)
  target_compile_definitions(fuzz PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzz PRIVATE weft_api)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz OBJECT fuzz.cpp)  # For the compiler's warnings and the linter.
  target_link_libraries(fuzz PRIVATE weft_parsers)
endif()
weft_set_warnings(fuzz)
