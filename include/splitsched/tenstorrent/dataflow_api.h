// Stands in for tt-metal's dataflow API. With this folder on its include path, an unchanged kernel
// becomes a program for x86-64 Linux that runs it as one core would, and prints what it did as a
// party in .sps. A wait is recorded, not spun on. It needs C++20 and no library.
//
//   c++ -std=c++20 -I THIS_FOLDER -DKERNEL_COMPILE_TIME_ARGS=4,2 -DNOC_INDEX=1 reader.cpp -o reader
//   ./reader --core 18,18 RUNTIME_ARGUMENT...
#ifndef SPLITSCHED_TENSTORRENT_DATAFLOW_API_H
#define SPLITSCHED_TENSTORRENT_DATAFLOW_API_H

#include "stand_in/addresses.hpp"
#include "stand_in/basics.hpp"
#include "stand_in/classes.hpp"
#include "stand_in/main.hpp"
#include "stand_in/semaphores.hpp"
#include "stand_in/transfers.hpp"

#endif
