function(weft_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers
                         $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Makes the current folder a library, weft_NAME. Its include path holds a link to this folder alone,
# so including a layer that is not among USES fails to compile.
#   USES       the layers below that it includes
#   LIBRARIES  outside libraries that its sources, but not its headers, use
#   EXCLUDE    sources to leave out, for want of an optional dependency
function(weft_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES;EXCLUDE" ${ARGN})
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
    if(WEFT_SANITIZE AND name MATCHES "^(base|expression|input|formats|incompressible|cosmology)$")
      target_compile_options(weft_${name} PRIVATE -fsanitize=fuzzer-no-link)  # These hold parsers.
    endif()
  else()
    add_library(weft_${name} INTERFACE)
    target_include_directories(weft_${name} INTERFACE ${view})
    target_link_libraries(weft_${name} INTERFACE ${layer_USES})
  endif()
endfunction()
