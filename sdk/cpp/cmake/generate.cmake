# Generated code must match the installed Thrift library, so it is made here. Sets generated_root and generated_sources.
find_program(THRIFT_COMPILER thrift REQUIRED)
set(generated_root ${PROJECT_BINARY_DIR}/generated)
set(generated_folder ${generated_root}/sds/idl)
file(MAKE_DIRECTORY ${generated_folder})

foreach(name base table schema stream admin)
  set(original ${PROJECT_SOURCE_DIR}/../../idl/${name}.thrift)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(REPLACE "namespace go idl" "namespace cpp sds.idl" text "${text}")
  string(REPLACE "OperatorType operator" "OperatorType operator_" text "${text}") # a keyword
  file(WRITE ${PROJECT_BINARY_DIR}/idl/${name}.thrift "${text}")
  execute_process(
    COMMAND ${THRIFT_COMPILER} -nowarn --gen cpp:no_skeleton,no_default_operators,moveable_types -out ${generated_folder} idl/${name}.thrift
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
file(GLOB generated_sources ${generated_folder}/*_types.cpp ${generated_folder}/*Service.cpp)
