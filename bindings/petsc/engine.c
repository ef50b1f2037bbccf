/* The process's engine: which device it is on, and how many threads it takes. */
#include <omp.h>

#include "aijweft.h"

static weft_engine *engine;
static PetscMPIInt node_rank, node_size;
static PetscInt threads;

static PetscErrorCode check(weft_status status) {
  PetscCheck(status == WEFT_OK, PETSC_COMM_SELF, status == WEFT_ERROR_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB,
             "Weft: %s", weft_last_error());
  return 0;
}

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

static PetscErrorCode open_engine(void) {
  char device[64] = "cpu";
  int devices = 1;
  weft_engine_facts facts;
  PetscCall(choose_threads());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-mat_weft_device", device, sizeof device, NULL));
  if (strcmp(device, "cuda") == 0 || strcmp(device, "auto") == 0)
    PetscCall(check(weft_device_count(&devices)));
  if (devices > 1) PetscCall(PetscSNPrintf(device, sizeof device, "cuda:%d", node_rank % (devices - 1)));
  PetscCall(check(weft_engine_create(device, &engine)));
  PetscCall(check(weft_engine_get_facts(engine, &facts)));
  PetscCall(PetscInfo(NULL, "Weft multiplies on %s (%s); host threads: %" PetscInt_FMT "\n", facts.device.id,
                      facts.device.name, threads));
  return 0;
}

/* Returns the number before, which the program gets back after each call. */
static int swap_threads(int count) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(count);
  return before;
}

PetscErrorCode engine_encode(const weft_csr *csr, weft_matrix **matrix) {
  if (!engine) PetscCall(open_engine());
  const int before = swap_threads((int)threads);
  const weft_status status = weft_matrix_from_csr(engine, csr, NULL, matrix);
  swap_threads(before);
  return check(status);
}

PetscErrorCode engine_multiply(weft_op op, const weft_matrix *a, const PetscScalar *x, PetscScalar beta,
                               PetscScalar *y) {
  const PetscScalar one = 1;
  const int before = swap_threads((int)threads);
  const weft_status status = weft_spmv(engine, op, &one, a, x, &beta, y);
  swap_threads(before);
  return check(status);
}
