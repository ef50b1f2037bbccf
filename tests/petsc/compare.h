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

PetscErrorCode add_entry(Mat a, PetscInt row, PetscInt col);
PetscBool keeps_aij_name(void);

PetscErrorCode expect_close(const char *what, Vec expected, Vec actual, PetscReal tolerance);

/* The four products agree, and pair[WEFT] and its blocks have Weft's types. */
PetscErrorCode expect_same_products(const char *what, Mat pair[BOTH]);

PetscErrorCode check_changes(PetscBool empty_rank);
PetscErrorCode check_solves(PetscBool empty_rank);
PetscErrorCode check_own_arrays(void);
PetscErrorCode check_by_name(void);
PetscErrorCode check_preconditioner(void);

#endif
