// Graphs, their executables, and the user objects that they own.
#include "graphs.h"

struct CUgraphExec_st : CUgraph_st {};

struct CUuserObject_st {
  void *pointer;
  CUhostFn destroy;

  ~CUuserObject_st() { destroy(pointer); }
};

using namespace emulator;

CUresult cuGraphCreate(CUgraph *phGraph, unsigned) {
  NEEDS_DRIVER();
  *phGraph = created<CUgraph_st>();
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  NEEDS_CONTEXT();
  const CUDA_KERNEL_NODE_PARAMS &p = *nodeParams;
  const CUlaunchConfig config{p.gridDimX,  p.gridDimY,       p.gridDimZ, p.blockDimX, p.blockDimY,
                              p.blockDimZ, p.sharedMemBytes, nullptr,    nullptr,     0};
  CUgraphNode_st node{{}, numDependencies ? *dependencies : nullptr, false};
  CHECKED(prepare_launch(config, p.func, p.kernelParams, p.extra, node.run));
  *phGraphNode = &hGraph->nodes.emplace_back(node);
  return CUDA_SUCCESS;
}

#if CUDA_VERSION < 12030
struct CUgraphEdgeData {
  unsigned char from_port, to_port, type;
};
#endif

EXPORTED cuGraphAddDependencies_v2(CUgraph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edgeData, size_t numDependencies) {
  NEEDS_DRIVER();
  if (numDependencies != 1 || (*to)->before || edgeData->from_port != 1 || edgeData->type != 1)
    fault("only one programmatic edge can be added to a node");
  (*to)->before = *from;
  (*to)->early = true;
  emulator_counts.early_launches++;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long) {
  NEEDS_CONTEXT();
  if (!hGraph) return CUDA_ERROR_INVALID_VALUE;
  *phGraphExec = created<CUgraphExec_st>();
  emulator_counts.graphs_instantiated++;
  std::vector<operation> &operations = (*phGraphExec)->operations = hGraph->operations;
  (*phGraphExec)->objects = hGraph->objects;
  CUgraphNode last = nullptr;
  for (CUgraphNode_st &node : hGraph->nodes) {
    if (node.before != last) fault("a graph's node does not follow the one that was added before it");
    for (const operation &part : operations_of(node.run, node.early)) operations.push_back(part);
    last = &node;
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  NEEDS_CONTEXT();
  if (!hGraphExec) return CUDA_ERROR_INVALID_VALUE;
  for (const operation &work : hGraphExec->operations) CHECKED(enqueue(hStream, work));
  return enqueue(hStream, [kept_until_here = hGraphExec->objects] {});
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  NEEDS_DRIVER();
  return destroyed(hGraph);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  NEEDS_DRIVER();
  return destroyed(hGraphExec);
}

// An object has one reference here, which is moved to one graph or released.
CUresult cuUserObjectCreate(CUuserObject *object_out, void *ptr, CUhostFn destroy, unsigned initialRefcount,
                            unsigned flags) {
  NEEDS_DRIVER();
  if (initialRefcount != 1 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) return CUDA_ERROR_INVALID_VALUE;
  *object_out = new CUuserObject_st{ptr, destroy};
  return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned) {
  NEEDS_DRIVER();
  delete object;
  return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  NEEDS_DRIVER();
  if (!graph || count != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE) return CUDA_ERROR_INVALID_VALUE;
  graph->objects.emplace_back(object);
  return CUDA_SUCCESS;
}
