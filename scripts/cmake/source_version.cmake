# add_source_version(TARGET) defines source_version() as a digest of all the sources, so that nobody
# has to remember to raise a number. The build runs this same file as a script to work it out.
set(top ${CMAKE_CURRENT_LIST_DIR}/../..)
cmake_path(NORMAL_PATH top)

if(CMAKE_SCRIPT_MODE_FILE)
  file(STRINGS ${list} files)
  set(digests "")
  foreach(file IN LISTS files)
    file(SHA256 ${top}/${file} digest)
    string(APPEND digests "${digest} ${file}\n")
  endforeach()
  string(SHA256 version "${digests}")
  file(WRITE ${output} "#include \"testwake/base/version.hpp\"\n\n"
    "std::string_view testwake::source_version() { return \"${version}\"; }\n")
  return()
endif()

function(add_source_version target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${top} ${top}/src/* ${top}/include/*)
  list(FILTER files EXCLUDE REGEX "__pycache__")
  list(JOIN files "\n" lines)
  set(list ${PROJECT_BINARY_DIR}/source_files.txt)
  set(output ${PROJECT_BINARY_DIR}/source_version.cpp)
  file(CONFIGURE OUTPUT ${list} CONTENT "${lines}\n" @ONLY)
  list(TRANSFORM files PREPEND ${top})
  add_custom_command(OUTPUT ${output} DEPENDS ${files} ${list} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dlist=${list} -Doutput=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
endfunction()
