cmake_minimum_required(VERSION 3.22)
project(sdk_test LANGUAGES CXX)

find_package(sds 0.1 REQUIRED)
find_package(nlohmann_json REQUIRED)
add_executable(driver driver.cpp)
target_link_libraries(driver sds::sds nlohmann_json::nlohmann_json)

# The test writes this file, from the README.
add_executable(example example.cpp)
target_link_libraries(example sds::sds)
