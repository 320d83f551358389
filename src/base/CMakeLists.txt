find_package(ICU REQUIRED COMPONENTS uc)
weft_layer(base LIBRARIES ICU::uc EXCLUDE without_icu_data.cpp)
target_link_libraries(weft_base PUBLIC ${WEFT_FMT})

if(WEFT_PORTABLE)
  # An archive of its own, which is linked after the one that asks for it.
  add_library(weft_without_icu_data STATIC without_icu_data.cpp)
  target_include_directories(weft_without_icu_data PRIVATE ${ICU_INCLUDE_DIRS})
  target_link_libraries(weft_base PRIVATE weft_without_icu_data ${CMAKE_DL_LIBS})
endif()
