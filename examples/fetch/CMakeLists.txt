# The bag example, with an Ingot that is fetched and built along with it: cmake -DINGOT_URL=...
cmake_minimum_required(VERSION 4.4)
project(Bag LANGUAGES C)

include(FetchContent)
FetchContent_Declare(Ingot GIT_REPOSITORY "${INGOT_URL}" GIT_TAG main)
FetchContent_MakeAvailable(Ingot)
ingot_add_model(bag GRAPH ../bag/bag.yaml)

add_executable(main ../bag/main.c)
target_link_libraries(main PRIVATE bag)
