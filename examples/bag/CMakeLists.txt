cmake_minimum_required(VERSION 4.4)
project(Bag LANGUAGES C)

find_package(Ingot REQUIRED)
ingot_add_model(bag GRAPH bag.yaml)

add_executable(main main.c)
target_link_libraries(main PRIVATE bag)
