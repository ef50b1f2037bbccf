/* Every check does the same to a plain AIJ matrix and to one whose type comes from the options. */
#ifndef WEFT_TESTS_PETSC_COMPARE_H
#define WEFT_TESTS_PETSC_COMPARE_H

#include <petsc.h>

enum { PLAIN, WEFT, BOTH };
enum { SIDE = 12, ROWS = SIDE * SIDE };

/* Five-point matrices of ROWS rows; the square ones are positive definite. With `empty_rank`, the second of
 * several ranks owns no rows. */
PetscErrorCode make_pair(PetscInt cols, PetscBool empty_rank, Mat pair[BOTH]);
PetscErrorCode destroy_pair(Mat pair[BOTH]);

/* Sets their entries, and does not assemble them. */
PetscErrorCode fill(Mat a, PetscInt cols);

/* A grid's matrix of this type, whatever the options say. */
PetscErrorCode make_on_grid(DM grid, MatType type, Mat *a);

PetscErrorCode add_entry(Mat a, PetscInt row, PetscInt col);
PetscErrorCode assemble(Mat a);

PetscErrorCode expect_close(const char *what, Vec expected, Vec actual, PetscReal tolerance);

/* Whether the matrix's summary says that Weft multiplies. Collective. */
PetscErrorCode is_wefts(Mat a, PetscBool *is);

/* The four products agree. pair[WEFT] and its blocks are Weft's, and pair[PLAIN] and its blocks are not. */
PetscErrorCode expect_same_products(const char *what, Mat pair[BOTH]);

PetscErrorCode check_changes(PetscBool empty_rank);
PetscErrorCode check_solves(PetscBool empty_rank);
PetscErrorCode check_own_arrays(void);
PetscErrorCode check_by_name(void);
PetscErrorCode check_derived(void);
PetscErrorCode check_retyping(void);
PetscErrorCode check_preconditioner(void);

#endif
