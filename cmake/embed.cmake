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
// A compiler cache cannot see into .incbin: ccache:disable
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
  # Joined with others, it would not be compiled again when the files change.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${embed_FILES}"
                              SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
