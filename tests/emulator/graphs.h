// Graphs, which streams.cpp captures and graphs.cpp builds and launches.
#ifndef WEFT_EMULATOR_GRAPHS_H
#define WEFT_EMULATOR_GRAPHS_H

#include <deque>
#include <memory>

#include "driver.h"

// A graph that is built node by node has to be a chain.
struct CUgraphNode_st {
  emulator::kernel_run run;
  CUgraphNode before;
  bool early;
};

// The order in which operations were captured is one in which they may run.
struct CUgraph_st {
  std::vector<emulator::operation> operations;
  std::deque<CUgraphNode_st> nodes;
  std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

#endif
