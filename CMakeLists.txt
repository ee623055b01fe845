cmake_minimum_required(VERSION 3.16)
project(tpdnet_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)

# rosidl exports numpy's include folder, and CMake refuses to export one inside the checkout, such as .venv's.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${bindings})
  get_property(includes TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM includes REPLACE "^(/.*)" "$<BUILD_INTERFACE:\\1>")
  set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${includes})
endif()

# rosidl owns the Python package tpdnet_ros and its __init__.py; our modules are added to it.
install(DIRECTORY tpdnet_ros/ DESTINATION "${PYTHON_INSTALL_DIR}/tpdnet_ros"
  PATTERN "__init__.py" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(FILES tpdnet_ros/replay/__init__.py DESTINATION "${PYTHON_INSTALL_DIR}/tpdnet_ros/replay")
install(DIRECTORY tpdnet_core DESTINATION "${PYTHON_INSTALL_DIR}"
  PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE PATTERN "msg" EXCLUDE)
install(DIRECTORY msg DESTINATION "${PYTHON_INSTALL_DIR}/tpdnet_core/messages")  # a link in the checkout
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN "*.pyc" EXCLUDE PATTERN "__pycache__" EXCLUDE)

# One script under many names: the ROS programs, and each key of the tpdnet command's COMMANDS.
set(programs lane_detector replay print_lanes)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tpdnet_core/cli/main.py)
file(READ tpdnet_core/cli/main.py cli)
string(REGEX MATCH "\nCOMMANDS = {[^}]*}" table "${cli}")
string(REGEX MATCHALL "\n    \"[a-z-]+\":" keys "${table}")
foreach(key ${keys})
  string(REGEX MATCH "[a-z-]+" command "${key}")
  string(REPLACE "-" "_" program "${command}")
  list(APPEND programs ${program})
endforeach()
foreach(program ${programs})
  install(PROGRAMS scripts/entry.py DESTINATION lib/${PROJECT_NAME} RENAME ${program})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(node test/ros TIMEOUT 600 WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
