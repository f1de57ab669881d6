cmake_minimum_required(VERSION 3.21)
project(rows CXX)
add_library(rows STATIC src/rows.cpp)
