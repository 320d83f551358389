cmake_minimum_required(VERSION 3.25)
project(own_program CXX)

if(NOT TARGET weft::weft)
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(own_program own_program.cpp)
target_link_libraries(own_program PRIVATE weft::weft)
