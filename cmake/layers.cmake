function(weft_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers
                         # g++ takes a joined source for a header, which others might include.
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
                         $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Most of a source's time goes into the libraries' headers, so the sources of a layer are compiled
# as one, unless CMAKE_UNITY_BUILD is off. Names in their unnamed namespaces must therefore differ.
function(weft_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Makes the current folder a library, weft_NAME. Its include path holds a link to this folder alone,
# so including a layer that is not among USES fails to compile.
#   USES       the layers below that it includes
#   LIBRARIES  outside libraries that its sources, but not its headers, use
#   EXCLUDE    sources to leave out, for want of an optional dependency
#   OPTIONAL   sources for which a `without_*.cpp` can stand in
#   NEEDING    outside libraries that only those use, so that the rest compile alike with any
function(weft_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES;EXCLUDE;OPTIONAL;NEEDING" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${layer_EXCLUDE} ${layer_OPTIONAL} "")
  list(TRANSFORM layer_USES PREPEND weft_)
  if(sources)
    add_library(weft_${name} STATIC ${sources})
    target_include_directories(weft_${name} PUBLIC ${view})
    target_link_libraries(weft_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
    weft_set_warnings(weft_${name})
    weft_join_sources(weft_${name})
    list(FILTER sources INCLUDE REGEX "^without_")
    set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    if(layer_OPTIONAL)
      add_library(weft_${name}_optional OBJECT ${layer_OPTIONAL})
      target_include_directories(weft_${name}_optional PRIVATE ${view})
      target_link_libraries(weft_${name}_optional
                            PRIVATE ${layer_USES} ${layer_LIBRARIES} ${layer_NEEDING})
      weft_set_warnings(weft_${name}_optional)
      weft_join_sources(weft_${name}_optional)
      target_sources(weft_${name} PRIVATE $<TARGET_OBJECTS:weft_${name}_optional>)
      list(TRANSFORM layer_NEEDING REPLACE ".+" "$<LINK_ONLY:\\0>")
      target_link_libraries(weft_${name} INTERFACE ${layer_NEEDING})
    endif()
    if(WEFT_SANITIZE AND CMAKE_BUILD_TYPE STREQUAL Release
       AND name MATCHES "^(base|expression|input|formats|incompressible|cosmology)$")
      target_compile_options(weft_${name} PRIVATE -fsanitize=fuzzer-no-link)  # These hold parsers.
    endif()
  else()
    add_library(weft_${name} INTERFACE)
    target_include_directories(weft_${name} INTERFACE ${view})
    target_link_libraries(weft_${name} INTERFACE ${layer_USES})
  endif()
endfunction()
