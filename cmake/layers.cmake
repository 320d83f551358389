function(weft_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers
                         # g++ takes a joined source for a header, which others might include.
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
                         $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Most of a source's time goes into the libraries' headers, so the sources of a folder are compiled
# as one, unless CMAKE_UNITY_BUILD is off. Names in their unnamed namespaces must therefore differ.
# Takes the sources that form a unit of their own, with any `without_*.cpp`.
function(weft_join_sources target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(source IN_LIST ARGN OR source MATCHES "^without_")
      set(folder replaceable)
    endif()
    string(MAKE_C_IDENTIFIER "${target}_${folder}" unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Makes the current folder a library, weft_NAME. Its include path holds a link to this folder alone,
# so including a layer that is not among USES fails to compile.
#   USES       the layers below that it includes
#   LIBRARIES  outside libraries that its sources, but not its headers, use
#   EXCLUDE    sources to leave out, for want of an optional dependency
#   REPLACED   sources for which a `without_*.cpp` can stand in
function(weft_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES;EXCLUDE;REPLACED" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${layer_EXCLUDE} "")
  list(TRANSFORM layer_USES PREPEND weft_)
  if(sources)
    add_library(weft_${name} STATIC ${sources})
    target_include_directories(weft_${name} PUBLIC ${view})
    target_link_libraries(weft_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
    weft_set_warnings(weft_${name})
    weft_join_sources(weft_${name} ${layer_REPLACED})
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
