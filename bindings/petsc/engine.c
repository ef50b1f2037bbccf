/* The process's engine: which device and stream it is on, and how many threads it takes. */
#include "engine.h"

#include <omp.h>
#include <petscdevice.h>
#include <petscvec.h>

static weft_engine *engine;
static weft_engine_facts facts;
static bool on_petscs_gpu;
static PetscMPIInt node_rank, node_size;
static PetscInt threads;
static int programs_threads;

static PetscErrorCode check(weft_status status) {
  PetscCheck(status == WEFT_OK, PETSC_COMM_SELF, status == WEFT_ERROR_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB,
             "Weft: %s", weft_last_error());
  return 0;
}

#if defined(PETSC_HAVE_CUDA) && PETSC_VERSION_GE(3, 24, 0)
enum { CUDA_VECTORS = 1 };

static PetscErrorCode find_petscs_gpu(PetscInt *number) {
  PetscDeviceContext context = NULL;
  PetscDevice device = NULL;
  PetscCall(PetscDeviceInitialize(PETSC_DEVICE_CUDA));
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetDevice(context, &device));
  return PetscDeviceGetDeviceId(device, number);
}

/* The program may change the current context at any time. */
static PetscErrorCode follow_petscs_stream(void) {
  PetscDeviceContext context = NULL;
  void *address = NULL;
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetStreamHandle(context, &address));
  return check(weft_engine_set_stream(engine, *(void **)address));
}
#else
enum { CUDA_VECTORS = 0 };

static PetscErrorCode find_petscs_gpu(PetscInt *number) {
  *number = -1;
  return 0;
}

static PetscErrorCode follow_petscs_stream(void) { return 0; }
#endif

static PetscErrorCode close_engine(void) {
  weft_engine_destroy(engine);
  engine = NULL;
  return 0;
}

PetscErrorCode engine_initialize(void) {
  MPI_Comm node = MPI_COMM_NULL;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));
  return PetscRegisterFinalize(close_engine);
}

/* Left to OpenMP, every rank that is not bound to one core would start a thread for each of them. */
static PetscErrorCode choose_threads(void) {
  threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : PetscMax(1, omp_get_num_procs() / node_size);
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-mat_weft_threads", &threads, NULL));
  PetscCheck(threads > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "-mat_weft_threads must be at least 1");
  return 0;
}

/* By default, where the options put the vectors. */
static PetscErrorCode read_device(char *device, size_t size) {
  static const char *const options[] = {"-vec_type", "-dm_vec_type", "-mat_vec_type"};
  bool cuda = false;
  for (size_t i = 0; CUDA_VECTORS && i < sizeof options / sizeof *options; i++) {
    char type[64] = "";
    PetscCall(PetscOptionsGetString(NULL, NULL, options[i], type, sizeof type, NULL));
    cuda |= strstr(type, VECCUDA) != NULL;
  }
  PetscCall(PetscStrncpy(device, cuda ? "cuda" : "cpu", size));
  return PetscOptionsGetString(NULL, NULL, "-mat_weft_device", device, size, NULL);
}

static PetscErrorCode open_engine(void) {
  char device[64], petscs[64];
  int devices = 1;
  PetscInt gpu = -1;
  PetscCall(choose_threads());
  PetscCall(read_device(device, sizeof device));
  if (strcmp(device, "cpu") != 0) PetscCall(check(weft_device_count(&devices)));
  if (devices > 1) PetscCall(find_petscs_gpu(&gpu));
  PetscCall(PetscSNPrintf(petscs, sizeof petscs, "cuda:%d", (int)gpu));
  if (devices > 1 && (strcmp(device, "cuda") == 0 || strcmp(device, "auto") == 0))
    PetscCall(
        PetscSNPrintf(device, sizeof device, "cuda:%d", gpu >= 0 ? (int)gpu : node_rank % (devices - 1)));
  PetscCall(check(weft_engine_create(device, &engine)));
  PetscCall(check(weft_engine_get_facts(engine, &facts)));
  on_petscs_gpu = strcmp(facts.device.id, petscs) == 0;
  PetscCall(PetscInfo(NULL, "Weft multiplies on %s (%s); host threads: %" PetscInt_FMT "\n", facts.device.id,
                      facts.device.name, threads));
  return 0;
}

PetscErrorCode engine_prepare(void) {
  if (!engine) PetscCall(open_engine());
  return on_petscs_gpu ? follow_petscs_stream() : 0;
}

const weft_device_facts *engine_device(void) { return &facts.device; }

PetscErrorCode engine_has_cuda_vectors(bool *has) {
  if (CUDA_VECTORS && !engine) PetscCall(open_engine());
  *has = on_petscs_gpu;
  return 0;
}

PetscErrorCode engine_shares_gpu(PetscObject object, PetscBool *shares) {
  const int64_t own = facts.device.kind == WEFT_DEVICE_CUDA ? facts.device.bus_address : -1;
  PetscShmComm shared = NULL;
  MPI_Comm node = MPI_COMM_NULL;
  PetscMPIInt ranks = 0, users = 0;
  int64_t *all = NULL;
  *shares = PETSC_FALSE;
  if (!PetscDefined(HAVE_MPI_PROCESS_SHARED_MEMORY)) return 0;
  PetscCall(PetscShmCommGet(PetscObjectComm(object), &shared));
  PetscCall(PetscShmCommGetMpiShmComm(shared, &node));
  PetscCallMPI(MPI_Comm_size(node, &ranks));
  PetscCall(PetscMalloc1(ranks, &all));
  PetscCallMPI(MPI_Allgather(&own, 1, MPI_INT64_T, all, 1, MPI_INT64_T, node));
  for (PetscMPIInt i = 0; i < ranks; i++) users += all[i] == own;
  *shares = own >= 0 && users > 1;
  return PetscFree(all);
}

weft_engine *engine_enter(void) {
  programs_threads = omp_get_max_threads();
  omp_set_num_threads((int)threads);
  return engine;
}

PetscErrorCode engine_leave(weft_status status) {
  omp_set_num_threads(programs_threads);
  return check(status);
}
