set(with_cairo axes.cpp chart.cpp log_map.cpp mesh_picture.cpp page.cpp slice_picture.cpp)
if(WEFT_PORTABLE)
  weft_layer(pictures USES formats EXCLUDE ${with_cairo})
else()
  weft_layer(pictures USES formats EXCLUDE without_cairo.cpp
             OPTIONAL ${with_cairo} NEEDING PkgConfig::cairo)
  target_compile_definitions(weft_pictures_optional PRIVATE WEFT_FONT="${WEFT_FONT}")
endif()
