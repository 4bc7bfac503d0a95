# The one build description, for pip (scikit-build-core sets SKBUILD) and for colcon.
cmake_minimum_required(VERSION 3.20)
project(pybullet_fleet_core LANGUAGES CXX)

option(FLEET_SANITIZE "Build the kernel with the address and undefined-behaviour sanitizers" OFF)

# colcon names no build type, which would mean no optimisation.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(NOT SKBUILD)
  find_package(ament_cmake REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
# A pybind11 from pip is in no folder that CMake searches.
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pip_pybind11 OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 CONFIG REQUIRED HINTS "${pip_pybind11}")

file(GLOB kernel_sources CONFIGURE_DEPENDS kernel/*.cpp)
pybind11_add_module(_kernel NO_EXTRAS ${kernel_sources})
set_target_properties(_kernel PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
target_link_libraries(_kernel PRIVATE Threads::Threads)
# A fused multiply-add rounds differently, and whether the compiler uses one depends on the target.
target_compile_options(_kernel PRIVATE -Wall -Wextra -ffp-contract=off -fno-math-errno)

if(FLEET_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(_kernel PRIVATE ${sanitizers} -O1 -g -fno-omit-frame-pointer -UNDEBUG)
  target_compile_definitions(_kernel PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(_kernel PRIVATE ${sanitizers})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_compile_options(_kernel PRIVATE -O3)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT lto_supported)
  set_target_properties(_kernel PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${lto_supported})
endif()

if(SKBUILD)
  # pyproject.toml adds the Python files and the fleetsim command.
  install(TARGETS _kernel LIBRARY DESTINATION ${PROJECT_NAME})
  return()
endif()

set(site_packages "lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/site-packages")
install(TARGETS _kernel LIBRARY DESTINATION "${site_packages}/${PROJECT_NAME}")

# ament would link either the whole package, which puts the kernel among the sources, or single files, which misses
# new ones. Linking the package's top-level entries avoids both.
install(CODE "
  set(source \"${CMAKE_CURRENT_SOURCE_DIR}/${PROJECT_NAME}\")
  set(destination \"\${CMAKE_INSTALL_PREFIX}/${site_packages}/${PROJECT_NAME}\")
  set(link \"${AMENT_CMAKE_SYMLINK_INSTALL}\")")
install(CODE [[
  file(MAKE_DIRECTORY "$ENV{DESTDIR}${destination}")
  file(GLOB installed RELATIVE "$ENV{DESTDIR}${destination}" "$ENV{DESTDIR}${destination}/*")
  list(FILTER installed EXCLUDE REGEX "^_kernel\\..*so$")
  foreach(name IN LISTS installed)
    set(path "$ENV{DESTDIR}${destination}/${name}")
    if(NOT (link AND IS_SYMLINK "${path}" AND EXISTS "${path}"))
      file(REMOVE_RECURSE "${path}")
    endif()
  endforeach()
  if(link)
    file(GLOB names RELATIVE "${source}" "${source}/*")
    list(REMOVE_ITEM names __pycache__)
    foreach(name IN LISTS names)
      if(NOT EXISTS "$ENV{DESTDIR}${destination}/${name}")
        file(CREATE_LINK "${source}/${name}" "$ENV{DESTDIR}${destination}/${name}" SYMBOLIC)
      endif()
    endforeach()
  else()
    file(INSTALL "${source}/" DESTINATION "${destination}" PATTERN __pycache__ EXCLUDE)
  endif()
]])

file(CONFIGURE OUTPUT fleetsim CONTENT "#!${Python3_EXECUTABLE}
import sys

from pybullet_fleet_core._cli import main

sys.exit(main())
")
# A linked program keeps its own mode.
file(CHMOD "${CMAKE_CURRENT_BINARY_DIR}/fleetsim"
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/fleetsim" DESTINATION bin)

file(CONFIGURE OUTPUT pythonpath.dsv CONTENT "prepend-non-duplicate;PYTHONPATH;${site_packages}\n")
ament_environment_hooks("${CMAKE_CURRENT_BINARY_DIR}/pythonpath.dsv")

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # In the source folder, the sources would hide the installed package and its kernel.
  ament_add_pytest_test(pytest test TIMEOUT 1800 WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endif()

ament_package()
