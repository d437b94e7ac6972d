cmake_minimum_required(VERSION 4.4)
project(Peaks LANGUAGES C)

# This project's toolchain builds the runtime, without pthreads.
set(INGOT_RUNTIME_FROM_SOURCE ON)
set(INGOT_THREADS OFF)
find_package(Ingot REQUIRED)
ingot_add_model(peaks GRAPH peaks.yaml)

add_executable(main main.c)
target_link_libraries(main PRIVATE peaks)
target_link_options(main PRIVATE -Wl,--gc-sections)
