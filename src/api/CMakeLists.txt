weft_layer(api USES incompressible compressible equations cosmology)
target_include_directories(weft_api PUBLIC ${PROJECT_SOURCE_DIR}/include)

# What other projects link. It shows them include/, and none of the layers or their dependencies.
if(WEFT_PORTABLE OR WEFT_SANITIZE)
  add_library(weft_library INTERFACE)
  target_link_libraries(weft_library INTERFACE $<BUILD_INTERFACE:$<LINK_ONLY:weft_api>>)
else()
  add_library(weft_library SHARED $<TARGET_OBJECTS:weft_api>)
  target_link_libraries(weft_library PRIVATE weft_api)
  target_link_options(weft_library PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(weft_library PROPERTIES OUTPUT_NAME weft VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
add_library(weft::weft ALIAS weft_library)
set_target_properties(weft_library PROPERTIES EXPORT_NAME weft)
target_include_directories(weft_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(weft_library INTERFACE cxx_std_20)
