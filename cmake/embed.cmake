# Builds FILES into `target`, where `std::span<const weft::EmbeddedFile> weft::FUNCTION()` lists them
# by their paths under ROOT. The target declares that function itself.
function(weft_embed target)
  cmake_parse_arguments(embed "" "FUNCTION;ROOT" "FILES" ${ARGN})
  set(blobs "")
  set(entries "")
  list(LENGTH embed_FILES count)
  foreach(file IN LISTS embed_FILES)
    file(RELATIVE_PATH path ${embed_ROOT} ${file})
    string(MAKE_C_IDENTIFIER "weft_${embed_FUNCTION}_${path}" symbol)
    string(APPEND blobs
      "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "    {\"${path}\", {&${symbol}[0], &${symbol}_end[0]}},\n")
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/${embed_FUNCTION}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <array>
#include "base/embedded.hpp"
@blobs@
namespace weft {
std::span<const EmbeddedFile> @embed_FUNCTION@() {
  static const std::array<EmbeddedFile, @count@> files{{
@entries@  }};
  return files;
}
}
]])
  # It is compiled apart, and by no compiler cache, which would not see the files change.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${embed_FILES}")
  add_library(${target}_${embed_FUNCTION} OBJECT ${source})
  set_target_properties(${target}_${embed_FUNCTION} PROPERTIES CXX_COMPILER_LAUNCHER "" UNITY_BUILD OFF)
  target_include_directories(${target}_${embed_FUNCTION} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${embed_FUNCTION}>)
endfunction()
